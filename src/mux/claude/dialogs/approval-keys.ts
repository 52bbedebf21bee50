import type { Answer } from '../../protocol/api/agents.ts';
import { withoutWhitespace } from '../screen/lines.ts';
import type { MenuRow } from '../screen/menu.ts';
import { type DialogDriver, unexpected } from '../terminal/dialog-driver.ts';
import { Key, type Snapshot } from '../terminal/driver.ts';

/** Rows are found by their words, because their numbers vary and a neighbour may grant far more. */
const ALLOW_ONCE = /^Yes$|manually approve edits/;
const ACCEPT_EDITS = /^Yes.*(accept edits|allow all edits)/;
const REFUSE = /^No\b|^(Type here to t|T)ell Claude/;
/** Enough of a reason to see that it has arrived. */
const CHECKED_LENGTH = 20;

function wordsOf({ label, description }: MenuRow): string {
  return `${label} ${description}`.trim();
}

async function moveToRow(driver: DialogDriver, pattern: RegExp, name: string): Promise<void> {
  const row = driver.menu.rows.find((each) => pattern.test(wordsOf(each)) && !/clear context/.test(wordsOf(each)));
  if (!row) throw unexpected(`the dialog has no row for ${name}`);
  await driver.moveTo(row.index);
}

export async function allow(driver: DialogDriver, { acceptEdits }: Extract<Answer, { kind: 'allow' }>): Promise<void> {
  await moveToRow(
    driver,
    acceptEdits ? ACCEPT_EDITS : ALLOW_ONCE,
    acceptEdits ? 'accepting edits' : 'allowing this once',
  );
  await driver.finish(Key.enter);
}

export async function deny(driver: DialogDriver, reason: string | undefined): Promise<void> {
  if (!reason) return driver.finish(Key.escape);
  await moveToRow(driver, REFUSE, 'a reason');
  const pointedAt = ({ view }: Snapshot): string => {
    const row = view.dialog?.menu.rows.find(({ index }) => index === view.dialog?.menu.cursor);
    return row ? wordsOf(row) : '';
  };
  if (pointedAt(driver.sight) === 'No') await driver.press(Key.tab, (sight) => pointedAt(sight) !== 'No');
  const ends = [
    withoutWhitespace(reason).slice(0, CHECKED_LENGTH),
    withoutWhitespace(reason).slice(-CHECKED_LENGTH),
    '[Pastedtext',
  ];
  await driver.type(reason, (sight) => ends.some((end) => withoutWhitespace(pointedAt(sight)).includes(end)));
  await driver.finish(Key.enter);
}
