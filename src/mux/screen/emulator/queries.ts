import type { Terminal } from '@xterm/headless';
import type { Palette } from '../../protocol/api/screens.ts';
import { VERSION } from '../../protocol/version.ts';
import { channelsOf, isLight, XTERM_COLORS } from '../colors.ts';

const PIXEL_MOUSE_MODE = 1016;
const COLOR_SCHEME_QUERY = 996;

/** Answers the queries that xterm leaves to a browser, or would answer in its own name. */
export function answerQueries(terminal: Terminal, reply: (text: string) => void, palette: () => Palette): void {
  const { parser } = terminal;
  const answer = (text: string): true => {
    reply(text);
    return true;
  };
  const color = (label: string | number, rgb: number): true => {
    const channels = channelsOf(rgb).map((value) => (value * 0x101).toString(16).padStart(4, '0'));
    return answer(`\x1b]${label};rgb:${channels.join('/')}\x1b\\`);
  };

  parser.registerCsiHandler({ prefix: '>', final: 'q' }, () => answer(`\x1bP>|cockpit ${VERSION}\x1b\\`));
  parser.registerCsiHandler(
    { prefix: '?', intermediates: '$', final: 'p' },
    ([mode]) => mode === PIXEL_MOUSE_MODE && answer(`\x1b[?${mode};0$y`),
  );
  parser.registerCsiHandler(
    { prefix: '?', final: 'n' },
    ([query]) => query === COLOR_SCHEME_QUERY && answer(`\x1b[?997;${isLight(palette().background) ? 2 : 1}n`),
  );
  parser.registerOscHandler(10, (data) => data === '?' && color(10, palette().foreground));
  parser.registerOscHandler(11, (data) => data === '?' && color(11, palette().background));
  parser.registerOscHandler(12, (data) => data === '?' && color(12, palette().foreground));
  parser.registerOscHandler(4, (data) => {
    for (const [, index] of data.matchAll(/(\d+);\?/g)) {
      const rgb = XTERM_COLORS[Number(index)];
      if (rgb !== undefined) color(`4;${index}`, rgb);
    }
    return true;
  });
  parser.registerOscHandler(7501, (data) => data === '?' && answer('\x1b]7501;?\x1b\\'));
}
