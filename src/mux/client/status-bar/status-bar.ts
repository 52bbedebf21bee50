import { basename } from 'node:path';
import { themeFor } from '../../../transcript/render/theme.ts';
import type { Style } from '../../../transcript/text/line.ts';
import { lineWidth, padLine, span } from '../../../transcript/text/spans.ts';
import type { Row } from '../../screen/screen.ts';
import { rowOf } from '../../ui/display/rows.ts';
import type { InputEvent } from '../../ui/input/events.ts';
import { lookOf } from '../../ui/status.ts';
import type { Client } from '../client.ts';
import { Grid } from '../layout/grid.ts';
import { contentsOf } from '../layout/tree.ts';
import type { Window } from '../layout/windows.ts';
import { showsOne } from '../stage.ts';
import { nameOf, nameOfContent } from '../views/labels.ts';
import { type Drawing, ViewSurface } from '../views/surface.ts';
import { Prompt, type Question } from './prompt.ts';
import {
  commandAt,
  type Hint,
  type Piece,
  type StatusFacts,
  statusLine,
  statusPieces,
  type Tab,
} from './status-line.ts';

const HINTS: readonly (readonly [command: string, label: string])[] = [
  ['help', 'help'],
  ['detach', 'detach'],
  ['new', 'new'],
  ['other-pane', 'other pane'],
  ['dashboard', 'sessions'],
];
/** A message stays long enough to be read, however long it is. */
const MESSAGE_MS = 2500;
const MESSAGE_MS_PER_CHARACTER = 40;

/** The bottom row: the windows and the main keys, or for a while a message or a prompt. */
export class StatusBar {
  private message: { text: string; timer: NodeJS.Timeout | undefined } | undefined;
  private prompt: ViewSurface | undefined;
  private pieces: Piece[] = [];
  private row: Row = [];

  constructor(private readonly client: Client) {}

  get isAsking(): boolean {
    return this.prompt !== undefined;
  }

  get hasNews(): boolean {
    return this.message !== undefined || this.client.link.error !== null;
  }

  /** With `untilKey`, it stays until the person presses one. */
  say(message: string, untilKey = false): void {
    // A fault in the configuration starts with the file's path, which would leave no room for what is allowed.
    const { configFile } = this.client.paths;
    const text = message.replace(configFile, () => basename(configFile));
    clearTimeout(this.message?.timer);
    const time = MESSAGE_MS + MESSAGE_MS_PER_CHARACTER * text.length;
    this.message = { text, timer: untilKey ? undefined : setTimeout(() => this.dismiss(), time).unref() };
    this.client.refresh();
  }

  dismiss(): void {
    if (!this.message) return;
    clearTimeout(this.message.timer);
    this.message = undefined;
    this.client.refresh();
  }

  /** `onAnswer` runs before the next key is read, so that keys typed ahead go where the answer sends them. */
  ask(question: Question, onAnswer: (text: string) => void): void {
    const answer = (text: string | null): void => {
      this.prompt = undefined;
      this.client.refresh();
      if (text !== null) onAnswer(text);
    };
    this.prompt = new ViewSurface(
      () => new Prompt(this.client, question, answer),
      () => this.client.repaint(),
    );
    this.client.refresh();
  }

  input(event: InputEvent): void {
    this.prompt?.input(event);
  }

  commandAt(x: number): string | undefined {
    return commandAt(this.pieces, x);
  }

  rebuild(width: number): void {
    const theme = themeFor(this.client.appearance);
    const news = this.client.link.error ?? this.message?.text;
    const style = { ...theme.warning, bold: true };
    const line = news === undefined ? [] : [span(` ${news}`, style)];
    this.pieces = statusPieces(this.facts(news, style), width, theme);
    if (lineWidth(line) > width / 2 || this.client.isObserving) this.pieces = [{ line: padLine(line, width) }];
    this.row = rowOf(statusLine(this.pieces, theme));
  }

  draw(width: number): Drawing {
    return this.prompt?.draw({ cols: width, rows: 1 }, true) ?? { rows: [this.row], cursor: null };
  }

  private facts(news: string | undefined, newsStyle: Style): StatusFacts {
    const { windows, stage, keyboard, sessions, readOnly, appearance } = this.client;
    const { current } = windows;
    const list = current instanceof Grid ? [...windows.list, current] : windows.list;
    const hint = (command: string, label: string): Hint => ({ key: keyboard.keyFor(command) ?? '', label, command });
    const isAlone = stage.arrangement.borders.length === 0;
    const remark = (isAlone && stage.focused && stage.remarkOn(stage.focused)) || (readOnly ? 'read-only' : undefined);
    const other = current && showsOne(current, stage.size) ? this.otherOf(current) : undefined;
    const text = news ?? (keyboard.isPrefixed ? undefined : remark);
    return {
      host: this.client.host,
      count: list.length,
      current: current ? list.indexOf(current) : 0,
      tabAt: (index) => this.tabOf(list[index] as Window),
      waiting: [...sessions.values()].filter(({ id, status }) => status === 'waiting' && !this.client.isShown(id))
        .length,
      prefix: keyboard.prefix,
      isPrefixed: keyboard.isPrefixed,
      hints: HINTS.filter(([command]) => command !== 'other-pane' || !isAlone)
        .map(([command, label]) => hint(command, label))
        .filter(({ key }) => key),
      remark: text === undefined ? undefined : { text, style: news ? newsStyle : themeFor(appearance).warning },
      hidden: other ? { ...hint('other-pane', other), key: this.client.keysFor('other-pane') ?? '›' } : undefined,
    };
  }

  private otherOf({ tree, focus }: Window): string | undefined {
    const contents = contentsOf(tree);
    return contents.length > 2 ? 'next' : contents.find(({ kind, id }) => kind !== focus.kind || id !== focus.id)?.kind;
  }

  private tabOf(window: Window): Tab {
    const { sessions, appearance, notifications, windows, keyboard } = this.client;
    const session = sessions.get(window.id);
    const zoomed = window.zoomed && !windows.habits.chatAlone;
    const flags = [session?.disposable && '(disposable)', zoomed && 'Z'].filter(Boolean).join(' ');
    if (window instanceof Grid) {
      return { key: keyboard.keyFor('grid') ?? ':', command: 'grid', name: 'grid', look: undefined, flags };
    }
    const key = String(windows.numbers.all.get(window.id));
    const name = session ? nameOf(session) : nameOfContent(contentsOf(window.tree)[0] ?? window.focus);
    const look = session && lookOf(session, appearance, notifications.unseen.has(session.id));
    return { key, command: `select ${key}`, name, look, flags };
  }
}
