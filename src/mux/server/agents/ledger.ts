import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Static, Type } from '@sinclair/typebox';
import type { Paths } from '../../base/paths.ts';
import { replaceFile, writeFailed } from '../../base/replace-file.ts';
import { parseVersioned } from '../../base/versioned-file.ts';
import { DeliveryProgress } from '../../claude/send/deliver.ts';

const Standing = Type.Union([DeliveryProgress, Type.Object({ step: Type.Literal('done'), menu: Type.Boolean() })]);
export type Standing = Static<typeof Standing>;
const Line = Type.Intersect([Type.Object({ key: Type.String() }), Standing]);

const FORMAT = 1;
/** A client repeats a message only until it is answered, so the latest are enough. */
const KEPT = 1000;

/** How far each message got, by its id: never its text. The file outlasts a server that is killed. */
export class Ledger {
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
