import { readFileSync, rmSync } from 'node:fs';
import { type Fields, isFields } from '../../transcript/records/fields.ts';
import { CockpitError, hasCode } from './errors.ts';
import { replaceFile, writeFailed } from './replace-file.ts';

export const NEWER_FORMAT = 'newer-format';

/** Whether a stored record was written by a later cockpit than one that writes `format`. */
export function isNewer(record: Fields | null | undefined, format: number): boolean {
  return Number(record?.format) > format;
}

export function newerFormat(path: string): CockpitError {
  return new CockpitError(NEWER_FORMAT, `${path} is from a newer cockpit, and is left as it is; upgrade cockpit`);
}

/** A JSON object that carries its `format`. A later cockpit's file reads as absent, and is never replaced or removed. */
export class VersionedFile<T extends object> {
  constructor(
    readonly path: string,
    private readonly format: number,
  ) {}

  /** Undefined if it is missing, unreadable, damaged or of another format. Only its format has been checked. */
  read(): T | undefined {
    const { format, ...value } = this.peek() ?? {};
    return format === this.format ? (value as T) : undefined;
  }

  get isNewer(): boolean {
    return isNewer(this.peek(), this.format);
  }

  /** Throws `newer-format` or `write-failed`. With `flush` it outlasts a power cut; `indent` is for files that people read. */
  write(value: T, { flush = false, indent = 0 } = {}): void {
    const text = `${JSON.stringify({ format: this.format, ...value }, null, indent)}\n`;
    this.change(() => replaceFile(this.path, text, { flush }));
  }

  /** Throws as `write` does. */
  remove(): void {
    this.change(() => rmSync(this.path, { force: true }));
  }

  /** The format is read at each change, because a newer cockpit may be running beside this one. */
  private change(apply: () => void): void {
    try {
      if (!isNewer(this.stored(), this.format)) return apply();
    } catch (error) {
      throw writeFailed(this.path, error);
    }
    throw newerFormat(this.path);
  }

  private peek(): Fields | undefined {
    try {
      return this.stored();
    } catch {
      return undefined;
    }
  }

  /** Throws if the file is there but cannot be read, since it may then be of any version. */
  private stored(): Fields | undefined {
    try {
      const value: unknown = JSON.parse(readFileSync(this.path, 'utf8'));
      return isFields(value) ? value : undefined;
    } catch (error) {
      if (error instanceof SyntaxError || hasCode(error, 'ENOENT')) return undefined;
      throw error;
    }
  }
}
