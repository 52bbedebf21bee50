import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makePrivateFolder, type Paths } from '../../../host/paths.ts';
import { replaceFile } from '../../../host/replace-file.ts';

const FORMAT = 1;

/** One session's draft between attachments, on the machine where the client runs. */
export class SavedDraft {
  /** As this client last read or wrote it. A client that has not changed a draft cannot bring it back once it is sent. */
  text: string;
  private readonly file: string;

  constructor({ state }: Paths, session: string) {
    this.file = join(state, 'drafts', `${encodeURIComponent(session)}.json`);
    this.text = this.read() ?? '';
  }

  /** Throws if the disk refuses. */
  save(text: string): void {
    if (text === this.text) return;
    const stored = this.read();
    if (stored === undefined) return;
    if (text) {
      makePrivateFolder(dirname(this.file));
      replaceFile(this.file, JSON.stringify({ format: FORMAT, text }), { flush: false });
    } else if (stored === this.text) rmSync(this.file, { force: true });
    this.text = text;
  }

  /** Undefined for a later version's file, which is left alone. */
  private read(): string | undefined {
    try {
      const { format, text }: { format: number; text: unknown } = JSON.parse(readFileSync(this.file, 'utf8'));
      return format > FORMAT ? undefined : typeof text === 'string' ? text : '';
    } catch {
      return '';
    }
  }
}
