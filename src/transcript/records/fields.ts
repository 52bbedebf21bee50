/** A record, or an object inside one. Each field is read on its own, so that an odd one costs only itself. */
export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = Object.freeze({});

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** An empty string counts as absent. */
export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function numberOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

/** Content is a string or a list of blocks; this gives blocks for both. */
export function blocksOf(content: unknown): Fields[] {
  return (Array.isArray(content) ? content : [content])
    .map((block: unknown) => (typeof block === 'string' ? { type: 'text', text: block } : block))
    .filter(isFields);
}

/** When a record was written, in milliseconds. */
export function timeOf(record: Fields): number | undefined {
  return numberOf(Date.parse(stringOf(record.timestamp) ?? stringOf(record.written_at) ?? ''));
}

/** The release of Claude Code that a record names. */
export function versionOf(record: Fields): string | undefined {
  return stringOf(record.version) ?? stringOf(record.claude_code_version);
}
