import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject } from '../../claude/json.ts';
import type { Progress } from '../../claude/send/deliver.ts';
import type { Paths } from '../../host/paths.ts';
import { replaceFile } from '../../host/replace-file.ts';

export type Standing = Progress | { readonly step: 'done'; readonly menu: boolean };

const FORMAT = 1;
/** A client repeats a message only until it is answered, so the latest are enough. */
const KEPT = 1000;

/** How far each message got, by its id: never its text. The file outlasts a server that is killed. */
export class Ledger {
  private readonly path: string;
  private readonly standings = new Map<string, Standing>();
  private lines = Infinity;

  constructor(paths: Paths) {
    this.path = join(paths.state, 'sent.jsonl');
    for (const line of existsSync(this.path) ? readFileSync(this.path, 'utf8').split('\n') : []) {
      const { format, key, ...standing } = parseObject(line) ?? {};
      if (format === FORMAT && typeof key === 'string') this.standings.set(key, standing as unknown as Standing);
    }
  }

  get(key: string): Standing | undefined {
    return this.standings.get(key);
  }

  set(key: string, standing: Standing): void {
    this.standings.set(key, standing);
    if (++this.lines < KEPT * 4) return appendFileSync(this.path, lineOf(key, standing));
    // Also the first write of each server, which so never appends to a torn line.
    for (const old of [...this.standings.keys()].slice(0, -KEPT)) this.standings.delete(old);
    replaceFile(this.path, Array.from(this.standings, (entry) => lineOf(...entry)).join(''), { flush: false });
    this.lines = this.standings.size;
  }
}

function lineOf(key: string, standing: Standing): string {
  return `${JSON.stringify({ format: FORMAT, key, ...standing })}\n`;
}
