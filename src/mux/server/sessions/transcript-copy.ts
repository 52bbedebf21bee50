import { constants, copyFileSync, existsSync, linkSync, mkdirSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { chmod, copyFile, mkdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Paths } from '../../host/paths.ts';

/** A private copy of one session's transcript, since Claude Code deletes those that lie unused for 30 days. */
export class TranscriptCopy {
  private readonly folder: string;

  constructor(paths: Paths, session: string) {
    this.folder = join(paths.state, 'transcripts', session);
  }

  /** Replaces the copy. With the original gone, the copy is all there is, and stays. */
  async keep(transcript: string): Promise<void> {
    if (!existsSync(transcript)) return;
    const part = `${this.folder}.part`;
    await mkdir(dirname(part), { recursive: true, mode: 0o700 });
    try {
      await copyFile(transcript, part, constants.COPYFILE_FICLONE);
      await chmod(part, 0o600);
      this.replaceWith(part, transcript);
    } finally {
      await rm(part, { force: true });
    }
  }

  /**
   * While the process runs, a hard link stands in for the copy: it costs nothing and is never behind, so a power cut
   * leaves one too. It fails across file systems.
   */
  link(transcript: string): void {
    const part = `${this.folder}.link`;
    mkdirSync(dirname(part), { recursive: true, mode: 0o700 });
    rmSync(part, { force: true });
    linkSync(transcript, part);
    this.replaceWith(part, transcript);
  }

  /** Never replaces an original. */
  putBack(transcript: string): void {
    const copy = this.copyOf(transcript);
    if (existsSync(transcript) || !existsSync(copy)) return;
    const part = `${transcript}.part`;
    mkdirSync(dirname(transcript), { recursive: true, mode: 0o700 });
    try {
      copyFileSync(copy, part, constants.COPYFILE_FICLONE);
      markAsUsed(part);
      renameSync(part, transcript);
    } finally {
      rmSync(part, { force: true });
    }
  }

  drop(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }

  private replaceWith(file: string, transcript: string): void {
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { mode: 0o700 });
    renameSync(file, this.copyOf(transcript));
  }

  private copyOf(transcript: string): string {
    return join(this.folder, basename(transcript));
  }
}

/** Claude Code goes by a transcript's modification time when it clears out old ones, which it does as it starts. */
export function markAsUsed(transcript: string): void {
  utimesSync(transcript, new Date(), new Date());
}
