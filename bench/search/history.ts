import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const CONVERSATIONS = 2000;
export const BYTES = 1e9;
/** In one reply of every hundredth conversation. */
export const RARE = 'kingfisher';
const DAY_MS = 86_400_000;

const root = join(import.meta.dirname, '../..');
const textOf = (folder: string): string =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(md|ts)$/.test(name))
    .map((name) => readFileSync(join(root, folder, name), 'utf8'))
    .join('\n');

/** Two years of conversations. Messages are pieces of this project's docs, and calls print pieces of its source. */
export function writeHistory(configDir: string): void {
  const [prose, code] = [textOf('docs'), textOf('src')];
  let seed = 1;
  const random = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const piece = (text: string, length: number): string => {
    const start = Math.floor(random() * (text.length - length));
    return text.slice(start, start + length).toWellFormed();
  };
  let left = BYTES;
  for (let number = 0; number < CONVERSATIONS; number++) {
    const [sessionId, cwd] = [randomUUID(), `/home/dev/project-${number % 40}`];
    // Most are short, and a few are very long.
    const size =
      number === 1000 ? 50e6 : (left / (CONVERSATIONS - number)) * (number < CONVERSATIONS - 1 ? 3 * random() ** 2 : 1);
    const lines: string[] = [];
    let [bytes, at, parentUuid] = [0, Date.now() - ((CONVERSATIONS - number) * DAY_MS) / 3, null as string | null];
    const add = (type: string, content: unknown, more: object = {}): void => {
      const [uuid, timestamp] = [randomUUID(), new Date(at++).toISOString()];
      const line = JSON.stringify({
        parentUuid,
        isSidechain: false,
        type,
        message: { role: type, content },
        uuid,
        timestamp,
        cwd,
        sessionId,
        version: '2.1.358',
        ...more,
      });
      parentUuid = uuid;
      bytes += Buffer.byteLength(line) + 1;
      lines.push(line);
    };
    do {
      add('user', piece(prose, 250));
      for (let call = 0; call < 3; call++) {
        const [id, output] = [`toolu_${randomUUID()}`, piece(code, 2000)];
        add('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command: piece(code, 60) } }]);
        add('user', [{ type: 'tool_result', tool_use_id: id, content: output }], { toolUseResult: { stdout: output } });
      }
      add('assistant', [
        { type: 'text', text: `${piece(prose, 1200)} ${number % 100 === 99 && lines.length < 8 ? RARE : ''}` },
      ]);
    } while (bytes < size);
    const folder = join(configDir, 'projects', cwd.replaceAll('/', '-'));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${sessionId}.jsonl`), `${lines.join('\n')}\n`);
    left -= bytes;
  }
}
