import { PANE_VARIABLE } from '../base/processes.ts';
import { VERSION } from '../protocol/version.ts';

/** These describe the terminal that the caller was in, which is not the one that the program gets. */
const OUTER_TERMINAL =
  /^(TMUX|TMUX_PANE|STY|WINDOW|WINDOWID|TERMCAP|COLUMNS|LINES|VTE_VERSION|WT_SESSION|TERMINAL_EMULATOR|TERM_SESSION_ID)$|^(ZELLIJ|KITTY_|WEZTERM_|ITERM_|LC_TERMINAL|GHOSTTY_|ALACRITTY_|KONSOLE_)/;

export function terminalEnvironment(pane: string, env: Readonly<Record<string, string>>): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !OUTER_TERMINAL.test(name))),
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    TERM_PROGRAM: 'cockpit',
    TERM_PROGRAM_VERSION: VERSION,
    [PANE_VARIABLE]: pane,
  };
}
