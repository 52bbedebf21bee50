import { connect } from '../../bin/io/connect.ts';
import { type Link, openLink } from '../../src/mux/protocol/link.ts';
import { applyDiff } from '../../src/mux/screen/diff.ts';
import { EMPTY_SCREEN, screenText } from '../../src/mux/screen/screen.ts';
import type { Sandbox } from '../support/sandbox.ts';

/** A pane as a client on this link would show it. */
export function watchScreen(link: Link, pane: string) {
  const shown = { text: '', cols: 0, widths: [] as number[] };
  let screen = EMPTY_SCREEN;
  const params = () => {
    screen = EMPTY_SCREEN;
    return { pane };
  };
  link.follow('panes.watch', params, (diff) => {
    screen = applyDiff(screen, diff);
    Object.assign(shown, { text: screenText(screen), cols: screen.size.cols });
    if (shown.widths.at(-1) !== shown.cols) shown.widths.push(shown.cols);
  });
  return shown;
}

/** A link from a sandbox to its own server or, with `host`, to another's. It closes with the sandbox. */
export async function linkFrom(box: Sandbox, host?: string): Promise<Link> {
  const link = await openLink((attempt) => connect({ host, paths: box.paths, env: box.env, ...attempt }));
  box.onClose(() => link.close());
  return link;
}
