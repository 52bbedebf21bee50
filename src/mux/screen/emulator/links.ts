import type { Terminal } from '@xterm/headless';
import { coreOf, type LinkService } from './internals.ts';
import { MAX_PAYLOAD_LENGTH } from './payloads.ts';

const HYPERLINK = 8;
const MAX_LINK_LENGTH = 2048;
/** Some 5,000 ordinary links. A pane keeps between one and two such generations. */
const GENERATION_BYTES = 1024 * 1024;
const BYTES_PER_ENTRY = 128;

/**
 * The addresses of a pane's latest links, each kept once. xterm's own table keeps every link that was ever drawn on a
 * line, each with a marker that every scroll must move.
 */
class LinkTable {
  private ids = new Map<string, number>();
  private young = new Map<number, { uri: string }>();
  private old = new Map<number, { uri: string }>();
  private bytes = 0;
  private lastId = 0;

  registerLink({ uri: given }: { uri: string }): number {
    if (given.length > MAX_LINK_LENGTH) return 0;
    const known = this.ids.get(given);
    if (known) return known;
    if (this.bytes > GENERATION_BYTES)
      [this.old, this.young, this.ids, this.bytes] = [this.young, new Map(), new Map(), 0];
    // A copy, since a part of a string keeps the whole of it alive.
    const bytes = Buffer.from(given);
    const uri = bytes.toString();
    this.bytes += BYTES_PER_ENTRY + bytes.length;
    this.ids.set(uri, ++this.lastId);
    this.young.set(this.lastId, { uri });
    return this.lastId;
  }

  getLinkData(id: number): { uri: string } | undefined {
    return this.young.get(id) ?? this.old.get(id);
  }
}

export function limitLinks(terminal: Terminal): void {
  const core = coreOf(terminal);
  const table = new LinkTable();
  Object.assign(core._oscLinkService, {
    registerLink: (link) => table.registerLink(link),
    addLineToLink() {},
    getLinkData: (id) => table.getLinkData(id),
  } satisfies LinkService);
  // An address that was cut would lead somewhere else.
  terminal.parser.registerOscHandler(
    HYPERLINK,
    (data) => data.length >= MAX_PAYLOAD_LENGTH && core._inputHandler.setHyperlink(';'),
  );
}
