import type { Terminal } from '@xterm/headless';

type Params = (number | number[])[];

/** Kitty's flags but for 2, key releases, which no terminal is asked for. */
const SUPPORTED_KITTY_FLAGS = 0b11101;
const MAX_KITTY_STACK = 16;

/** Follows what a program asks of its keyboard and cursor, where xterm does not. */
export class Requests {
  modifyOtherKeys = 0;
  cursorShape = 0;
  private kitty = { normal: [0], alternate: [0] };

  constructor(
    private readonly terminal: Terminal,
    reply: (text: string) => void,
  ) {
    const on = (prefix: string, final: string, act: (first: number, second: number) => void): void => {
      terminal.parser.registerCsiHandler({ prefix, final }, (params: Params) => {
        act(Number(params[0]) || 0, Number(params[1]) || 0);
        return true;
      });
    };
    on('?', 'u', () => reply(`\x1b[?${this.kittyFlags}u`));
    on('>', 'u', (flags) => {
      if (this.stack.push(flags & SUPPORTED_KITTY_FLAGS) > MAX_KITTY_STACK) this.stack.shift();
    });
    on('<', 'u', (count) => this.stack.splice(-(count || 1)));
    on('=', 'u', (flags, how) => {
      const now = this.stack.pop() ?? 0;
      this.stack.push((how === 2 ? now | flags : how === 3 ? now & ~flags : flags) & SUPPORTED_KITTY_FLAGS);
    });
    on('>', 'm', (resource, level) => {
      if (resource === 4 || resource === 0) this.modifyOtherKeys = Math.min(level, 2);
    });
    on('?', 'm', (resource) => resource === 4 && reply(`\x1b[>4;${this.modifyOtherKeys}m`));
    terminal.parser.registerCsiHandler({ intermediates: ' ', final: 'q' }, ([shape]) => {
      this.cursorShape = Number(shape) <= 6 ? Number(shape) : 0;
      return false;
    });
    terminal.parser.registerEscHandler({ final: 'c' }, () => {
      this.modifyOtherKeys = 0;
      this.cursorShape = 0;
      this.kitty = { normal: [0], alternate: [0] };
      return false;
    });
    terminal.buffer.onBufferChange(({ type }) => {
      if (type === 'normal') this.kitty.alternate = [0];
    });
  }

  get kittyFlags(): number {
    return this.stack.at(-1) ?? 0;
  }

  /** Each screen has its own. */
  private get stack(): number[] {
    return this.kitty[this.terminal.buffer.active.type];
  }
}
