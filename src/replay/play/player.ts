import type { Key } from 'node:readline';
import type { ChatItem } from '../../transcript/items.ts';
import type { RenderOptions } from '../../transcript/render/context.ts';
import { isOpenByDefault } from '../../transcript/render/item.ts';
import type { Line } from '../../transcript/text/line.ts';
import { printableLine } from '../../transcript/text/printable.ts';
import { span, truncateLine } from '../../transcript/text/spans.ts';
import { graphemesOf } from '../../transcript/text/width.ts';
import { highlighted, hintLine, indexIn, lastLines, progressLine } from './picture.ts';
import { mentions, type Pace, type Playback } from './playback.ts';

export interface PlayOptions extends Pace {
  readonly paused: boolean;
  readonly title: string;
  readonly cwd: string | undefined;
}

const SLOWEST = 0.25;
const FASTEST = 256;
const STATUS_ROWS = 2;

/** The keys and the screen of `replay play`. Its owner supplies the clock and the terminal. */
export class Player {
  isPaused: boolean;
  size = { cols: 80, rows: 24 };
  private speed: number;
  /** Lines between the bottom of the screen and the end of the chat. */
  private scroll = 0;
  private isExpanded = false;
  private query = '';
  /** The search while it is being typed. */
  private typing: string | undefined;
  private found: ChatItem | undefined;
  private notice = '';

  constructor(
    private readonly playback: Playback,
    private readonly options: PlayOptions,
  ) {
    this.isPaused = options.paused;
    this.speed = options.speed;
  }

  /** How long until `advance` is due; undefined while nothing plays. */
  get delay(): number | undefined {
    return this.isPaused || this.playback.isOver
      ? undefined
      : this.playback.delay({ ...this.options, speed: this.speed });
  }

  advance(): void {
    this.seek(this.playback.position + 1);
  }

  /** False to quit. */
  press(key: Key): boolean {
    this.notice = '';
    if (key.ctrl && key.name === 'c') return false;
    const text = key.sequence ?? '';
    if (this.typing !== undefined) this.type(key, this.typing);
    else if (text === 'q') return false;
    else if (/^\d$/.test(text)) this.seek(Math.round((this.playback.steps.length * Number(text)) / 10));
    else this.actions.get(/^[!-~]$/.test(text) ? text : (key.name ?? ''))?.();
    return true;
  }

  draw(): Line[] {
    const { cols } = this.size;
    const { height } = this;
    const lines = lastLines(this.playback.items, height + this.scroll, cols, this.rendering);
    this.scroll = Math.max(0, Math.min(this.scroll, lines.length - height));
    const shown = lines.slice(0, lines.length - this.scroll).slice(-height);
    const message = this.typing === undefined ? this.notice : `/${this.typing}▏`;
    return [
      ...Array.from({ length: height }, (_, row) => highlighted(shown[row] ?? [], this.query)),
      progressLine(this.playback, this.isPaused, this.speed, cols),
      message ? truncateLine([span(message)], cols) : hintLine(this.options.title, cols),
    ].slice(-this.size.rows);
  }

  private readonly actions = new Map<string, () => void>(
    (
      [
        [['space'], () => this.togglePause()],
        [['right', 'l', '.'], () => this.step(1)],
        [['left', 'h', ','], () => this.step(-1)],
        [[']'], () => this.toPrompt(1)],
        [['['], () => this.toPrompt(-1)],
        [['home', 'g'], () => this.seek(0)],
        [['end', 'G'], () => this.seek(Infinity)],
        [['+', '='], () => this.setSpeed(this.speed * 2)],
        [['-'], () => this.setSpeed(this.speed / 2)],
        [['up', 'k'], () => this.scrollBy(1)],
        [['down', 'j'], () => this.scrollBy(-1)],
        [['pageup'], () => this.scrollBy(this.height - 1)],
        [['pagedown'], () => this.scrollBy(1 - this.height)],
        [['o'], () => (this.isExpanded = !this.isExpanded)],
        [['/'], () => (this.typing = '')],
        [['n'], () => this.search(1)],
        [['N'], () => this.search(-1)],
        [['escape'], () => (this.query = '')],
      ] satisfies [string[], () => void][]
    ).flatMap(([keys, action]) => keys.map((key) => [key, action] as const)),
  );

  private get height(): number {
    return Math.max(1, this.size.rows - STATUS_ROWS);
  }

  private get rendering(): RenderOptions {
    const { found, query } = this;
    const isFound = (item: ChatItem): boolean =>
      found !== undefined && (item.id === found.id || item.cursor === found.cursor) && mentions(item, query);
    return { cwd: this.options.cwd, isOpen: (item) => this.isExpanded || isOpenByDefault(item) || isFound(item) };
  }

  private seek(position: number): void {
    this.playback.seek(position);
    this.scroll = 0;
    this.found = undefined;
  }

  private togglePause(): void {
    this.isPaused = !this.isPaused && !this.playback.isOver;
    if (this.playback.isOver) this.seek(0);
  }

  private step(by: number): void {
    this.isPaused = true;
    this.seek(this.playback.position + by);
  }

  private toPrompt(direction: 1 | -1): void {
    const prompt = this.playback.seekTo(({ kind }) => kind === 'user', direction, false);
    this.seek(prompt ? this.playback.position : direction * Infinity);
  }

  private setSpeed(speed: number): void {
    this.speed = Math.max(SLOWEST, Math.min(FASTEST, speed));
  }

  private scrollBy(lines: number): void {
    this.isPaused = true;
    this.scroll = Math.max(0, this.scroll + lines);
  }

  private type({ name, sequence = '' }: Key, typed: string): void {
    if (name === 'escape') this.typing = undefined;
    else if (name === 'backspace') this.typing = graphemesOf(typed).slice(0, -1).join('');
    else if (name !== 'return' && name !== 'enter') this.typing = typed + printableLine(sequence);
    else {
      this.typing = undefined;
      this.query = typed || this.query;
      this.search(1);
    }
  }

  private search(direction: 1 | -1): void {
    const { query, playback } = this;
    if (query === '') return;
    const found = playback.seekTo((item) => mentions(item, query), direction, true);
    if (!found) {
      this.notice = `Not found: ${query}`;
      return;
    }
    this.isPaused = true;
    this.found = found;
    const { items } = playback;
    const fromMatch = items.slice(items.findIndex(({ id }) => id === found.id));
    const lines = lastLines(fromMatch, Infinity, this.size.cols, this.rendering);
    const row = Math.max(
      0,
      lines.findIndex((line) => indexIn(line, query) >= 0),
    );
    this.scroll = Math.max(0, lines.length - row - Math.ceil(this.height / 2));
  }
}
