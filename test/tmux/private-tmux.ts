import { join } from 'node:path';
import { findProgram } from '../../src/mux/base/processes.ts';
import { Tmux } from '../../src/mux/tmux/tmux.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';

export const NEEDS_TMUX = { skip: !findProgram('tmux', { PATH: '/usr/bin:/bin' }) && 'needs tmux' };

/** A tmux server of the test's own, with no configuration. Its first pane is `%0`. */
export async function privateTmux(box: Sandbox, command: string[], { cols = 180, rows = 45, socket = 'tmux' } = {}) {
  const tmux = new Tmux(join(box.root, socket), box.env);
  const program = ['tmux', '-u', '-f', '/dev/null', '-S', tmux.socket];
  const started = await box.exec([...program, 'new-session', '-d', '-x', `${cols}`, '-y', `${rows}`, ...command]);
  if (started.code !== 0) throw new Error(started.stderr);
  box.onClose(() => tmux.run(['kill-server']).catch(() => {}));
  const run = async (...words: string[]) => (await tmux.run(words)).trimEnd();
  const capture = (pane: string) => run('capture-pane', '-p', '-t', pane);
  return {
    tmux,
    run,
    capture,
    env: { TMUX: `${tmux.socket},1,0` },
    format: (pane: string, format: string) => run('display-message', '-p', '-t', pane, format),
    async sees(pane: string, wanted: string | RegExp) {
      let text = '';
      const shows = async () => {
        text = await capture(pane).catch(String);
        return typeof wanted === 'string' ? text.includes(wanted) : wanted.test(text);
      };
      await until(shows, () => `${wanted} in ${pane}:\n${text}`);
    },
    /** A person's terminal, attached to it. */
    async attach(session = '$0') {
      const terminal = box.terminal([...program, 'attach', '-t', session], { cols, rows: rows + 1 });
      await until(async () =>
        (await run('list-clients', '-F', '#{client_pid}')).split('\n').includes(`${terminal.pid}`),
      );
      return terminal;
    },
  };
}
