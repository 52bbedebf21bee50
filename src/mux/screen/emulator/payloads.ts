import type { Core, PutPayload } from './internals.ts';

/** Of an OSC or DCS string, the rest is ignored. xterm would keep ten million characters, at 32 bytes each. */
export const MAX_PAYLOAD_LENGTH = 8192;
const CLIPBOARD = 52;
/** About 750 KB of text. */
const MAX_CLIPBOARD_LENGTH = 1024 * 1024;
const SEMICOLON = 0x3b;
const NO_BYTES = Buffer.alloc(0);

/** Cuts every string but the clipboard's as it arrives. */
export function limitPayloads(core: Core): void {
  const { _oscParser: osc, _dcsParser: dcs } = core._inputHandler._parser;
  const [startOsc, startDcs] = [osc._start.bind(osc), dcs.hook.bind(dcs)];
  let room = 0;
  const limited =
    (put: PutPayload): PutPayload =>
    (data, start, end) => {
      if (room > 0) put(data, start, Math.min(end, start + room));
      room -= end - start;
    };
  osc._start = () => {
    room = osc._id === CLIPBOARD ? Number.POSITIVE_INFINITY : MAX_PAYLOAD_LENGTH;
    startOsc();
  };
  dcs.hook = (id, params) => {
    room = MAX_PAYLOAD_LENGTH;
    startDcs(id, params);
  };
  osc._put = limited(osc._put.bind(osc));
  dcs.put = limited(dcs.put.bind(dcs));
}

/** Follows OSC 52, at one byte a character. */
export function onClipboardWrite(core: Core, listener: (base64: string) => void): void {
  let bytes = NO_BYTES;
  let length = 0;
  let isPastTargets = false;
  core._inputHandler._parser.registerOscHandler(CLIPBOARD, {
    start() {
      [length, isPastTargets] = [0, false];
    },
    put(data, start, end) {
      for (let at = start; at < end && length <= MAX_CLIPBOARD_LENGTH; at++) {
        if (length === bytes.length)
          bytes = Buffer.concat([bytes], Math.min(MAX_CLIPBOARD_LENGTH + 1, 8 * length + 256));
        if (data[at] === SEMICOLON && !isPastTargets) [length, isPastTargets] = [0, true];
        else bytes[length++] = Math.min(0xff, data[at] as number);
      }
    },
    end(isWhole) {
      const base64 = isWhole && length <= MAX_CLIPBOARD_LENGTH ? bytes.toString('latin1', 0, length) : '';
      bytes = NO_BYTES;
      if (/^[A-Za-z0-9+/=]+$/.test(base64)) listener(base64);
      return true;
    },
  });
}
