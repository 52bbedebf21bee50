import { dirname } from 'node:path';
import * as Type from '@sinclair/typebox';
import { draftFile } from '../../../../base/drafts.ts';
import { makePrivateFolder, type Paths } from '../../../../base/paths.ts';
import { VersionedFile } from '../../../../base/versioned-file.ts';

const FORMAT = 1;
const Stored = Type.Object({ text: Type.String() });

/** One session's draft between attachments, on the machine where the client runs. */
export class SavedDraft {
  /** As this client last read or wrote it. A client that has not changed a draft cannot bring it back once it is sent. */
  text: string;
  private readonly file: VersionedFile<typeof Stored>;

  constructor(paths: Paths, firstId: string) {
    this.file = new VersionedFile(draftFile(paths, firstId), FORMAT, Stored);
    this.text = this.read();
  }

  /** Throws if the disk refuses. */
  save(text: string): void {
    if (text === this.text || this.file.isNewer) return;
    if (text) {
      makePrivateFolder(dirname(this.file.path));
      this.file.write({ text });
    } else if (this.read() === this.text) this.file.remove();
    this.text = text;
  }

  private read(): string {
    return this.file.read()?.text ?? '';
  }
}
