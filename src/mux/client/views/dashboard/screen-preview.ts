import { span } from '../../../../transcript/text/spans.ts';
import type { Link } from '../../../protocol/link.ts';
import type { Subscription } from '../../../protocol/method.ts';
import { applyDiff } from '../../../screen/diff.ts';
import { EMPTY_SCREEN, type Size, screenText } from '../../../screen/screen.ts';
import type { Picture, View, ViewHandle } from '../../../ui/view.ts';

/** The end of what a plain pane shows. It only watches, so the pane is neither woken nor resized. */
export class ScreenPreview implements View {
  private screen = EMPTY_SCREEN;
  private readonly subscription: Subscription;

  constructor(link: Link, handle: ViewHandle, pane: string) {
    const params = (): { pane: string } => {
      this.screen = EMPTY_SCREEN;
      return { pane };
    };
    this.subscription = link.follow('panes.watch', params, (diff) => {
      this.screen = applyDiff(this.screen, diff);
      handle.redraw();
    });
  }

  draw({ rows }: Size): Picture {
    const texts = screenText(this.screen).split('\n').slice(-rows);
    return { lines: texts.map((text) => [span(text)]) };
  }

  input(): void {}

  dispose(): void {
    this.subscription.cancel();
  }
}
