import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Static, Type } from '@sinclair/typebox';
import { hasCode, usageError } from '../../base/errors.ts';
import { replaceFile, writeFailed } from '../../base/file-system.ts';
import type { Paths } from '../../base/paths.ts';
import { parseVersioned } from '../../base/versioned-file.ts';
import type { Agent } from '../../claude/agent.ts';
import { type Delivery, DeliveryProgress } from '../../claude/send/deliver.ts';
import { bracketedPaste, cleanMessage } from '../../claude/send/message.ts';
import { ENDED, Key } from '../../claude/terminal/driver.ts';
import type { agentsApi } from '../../protocol/api/agents.ts';
import type { Params } from '../../protocol/method.ts';
import type { Caller, ServerContext } from '../../protocol/service.ts';
import type { Sessions } from '../../sessions/sessions.ts';
import type { TmuxArea } from '../tmux-service.ts';

type Message = Params<(typeof agentsApi)['agent.send']>;

/** Delivers each message once, however often its id comes. */
export class Sender {
  private readonly ledger: Ledger;
  private readonly underWay = new Map<string, Promise<boolean>>();

  constructor(
    private readonly services: ServerContext,
    private readonly sessions: Sessions,
    private readonly tmux: TmuxArea,
  ) {
    this.ledger = new Ledger(services.paths);
  }

  /** Resolves to whether the message opened a menu. */
  async send(message: Message, caller: Caller): Promise<boolean> {
    const observed = this.tmux.observed(message.session);
    const info = observed ? undefined : await this.sessions.resolve(message.session);
    const session = info?.id ?? message.session;
    const key = `${session}/${message.id}`;
    const earlier = this.ledger.get(key);
    if (earlier?.step === 'done') return earlier.menu;
    const begun = this.underWay.get(key);
    if (begun) return begun;

    const text = cleanMessage(message.text);
    const wake = async (): Promise<void> => info && this.sessions.wakeForText(session, caller, message.seen);
    const sending =
      info?.kind === 'plain'
        ? wake().then(() => this.type(session, key, text))
        : this.submit(observed ?? this.sessions.agentOf(session), wake, key, {
            id: message.id,
            text,
            ...(message.images && { images: message.images }),
            record: (progress) => this.ledger.set(key, progress),
          });
    this.underWay.set(key, sending);
    return sending.finally(() => this.underWay.delete(key));
  }

  private async submit(
    agent: Agent,
    wake: () => Promise<void>,
    key: string,
    delivery: Omit<Delivery, 'earlier'>,
  ): Promise<boolean> {
    if (delivery.text === '') throw usageError('empty-message', 'the message is empty');
    const stopWatching = agent.watch();
    const wasRunning = agent.activity !== null;
    const attempt = async (): Promise<boolean> => {
      await wake();
      const earlier = this.ledger.get(key);
      return agent.submit({ ...delivery, earlier: earlier?.step === 'done' ? undefined : earlier });
    };
    const menu = await attempt()
      // It died as the message came. The next process gets the message, unless the transcript has it after all.
      .catch((error) => (wasRunning && hasCode(error, ENDED) ? attempt() : Promise.reject(error)))
      .finally(stopWatching);
    try {
      this.ledger.set(key, { step: 'done', menu });
    } catch (error) {
      this.services.log('cannot record a message as sent', error);
    }
    return menu;
  }

  /** Nothing shows whether a plain program took a line, so it counts as sent beforehand and never runs twice. */
  private async type(pane: string, key: string, text: string): Promise<boolean> {
    const terminal = this.services.panes.terminal(pane);
    const { modes } = await terminal.read();
    this.ledger.set(key, { step: 'done', menu: false });
    await terminal.send((modes.bracketedPaste ? bracketedPaste(text) : text) + Key.enter);
    return false;
  }
}

const Standing = Type.Union([DeliveryProgress, Type.Object({ step: Type.Literal('done'), menu: Type.Boolean() })]);
type Standing = Static<typeof Standing>;
const Line = Type.Intersect([Type.Object({ key: Type.String() }), Standing]);

const FORMAT = 1;
/** A client repeats a message only until it is answered, so the latest are enough. */
const KEPT = 1000;

/** How far each message got, by its id: never its text. The file outlasts a server that is killed. */
class Ledger {
  private readonly path: string;
  private readonly standings = new Map<string, Standing>();
  private lines = Infinity;
  /** A later cockpit's file is left as it is, and messages are then remembered only while this server runs. */
  private isReadOnly = false;

  constructor(paths: Paths) {
    this.path = join(paths.state, 'sent.jsonl');
    for (const line of existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n') : []) {
      const loaded = parseVersioned(line, Line, FORMAT);
      this.isReadOnly ||= loaded.state === 'newer';
      if (loaded.state !== 'valid') continue;
      const { key, ...standing } = loaded.value;
      this.standings.set(key, standing);
    }
  }

  get(key: string): Standing | undefined {
    return this.standings.get(key);
  }

  /** If it throws, the message stands where it stood. */
  set(key: string, standing: Standing): void {
    if (this.isReadOnly) return void this.standings.set(key, standing);
    try {
      if (++this.lines < KEPT * 4) appendFileSync(this.path, lineOf(key, standing));
      else this.rewrite(lineOf(key, standing));
    } catch (error) {
      this.lines = Infinity;
      throw writeFailed(this.path, error);
    }
    this.standings.set(key, standing);
  }

  /** Also the first write of each server, and the first after a failure, so that none appends to a torn line. */
  private rewrite(lastLine: string): void {
    for (const old of [...this.standings.keys()].slice(0, -KEPT)) this.standings.delete(old);
    const kept = Array.from(this.standings, (entry) => lineOf(...entry));
    replaceFile(this.path, kept.join('') + lastLine, { flush: false });
    this.lines = kept.length + 1;
  }
}

function lineOf(key: string, standing: Standing): string {
  return `${JSON.stringify({ format: FORMAT, key, ...standing })}\n`;
}
