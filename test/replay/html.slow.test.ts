import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import t from 'tap';
import { sandbox } from '../support/sandbox.ts';
import { assistant, call, FIXTURES, result, transcript, user } from '../transcript/build.ts';

const box = sandbox(t);
// No name resolves, so that even a page which did try to load something would reach nobody.
const browser = await chromium.launch({
  executablePath: '/usr/bin/chromium',
  env: box.env,
  args: ['--host-resolver-rules=MAP * ~NOTFOUND'],
});
box.onClose(() => browser.close());

async function open(log: string, options = {}) {
  const file = join(box.project, 'page.html');
  writeFileSync(file, await box.ok('replay', 'show', log, '--html'));
  const page = await browser.newPage(options);
  const requests = [];
  page.on('request', (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, requests };
}
const styleOf = (locator, name) => locator.first().evaluate((element, name) => getComputedStyle(element)[name], name);

await t.test('calls fold, diffs and code have colours, and each turn has a link', async (t) => {
  const { page } = await open(join(FIXTURES, 'transcripts/edit.jsonl'));
  const read = page.locator('details', { hasText: 'Read cart.js' });
  t.notOk(await read.locator('pre').isVisible());
  await read.locator('summary').click();
  t.match(await read.locator('pre').innerText(), 'export function total');
  t.not(
    await styleOf(page.locator('.added'), 'backgroundColor'),
    await styleOf(page.locator('.removed'), 'backgroundColor'),
  );
  t.not(
    await styleOf(page.locator('.added').getByText('export', { exact: true }), 'color'),
    await styleOf(page.locator('.added'), 'color'),
  );
  await page.getByLabel('Link to turn 1').click();
  t.match(await page.locator(':target').innerText(), 'Add tax');
});

await t.test('dark and light, and no sideways scrolling on a phone', async (t) => {
  const backgrounds = new Set();
  for (const [colorScheme, log] of [
    ['dark', 'plain'],
    ['light', 'tool-error'],
  ]) {
    const { page } = await open(join(FIXTURES, `transcripts/${log}.jsonl`), {
      colorScheme,
      viewport: { width: 360, height: 700 },
    });
    backgrounds.add(
      (await styleOf(page.locator('html'), 'backgroundColor')) +
        (await styleOf(page.locator('body'), 'backgroundColor')),
    );
    t.equal(await page.evaluate('document.documentElement.scrollWidth'), 360, log);
  }
  t.equal(backgrounds.size, 2);
});

await t.test('no text becomes markup, and nothing is loaded', async (t) => {
  const markup = '"\'></pre></title></style><script>document.title="ran"</script><img src=http://127.0.0.1:1/a>';
  const markdown = `${markup}\n\n![a](http://127.0.0.1:1/b) [b](javascript:alert(1)) <b>c</b>\n\n\`\`\`"><i>\n${markup}\n\`\`\`\n\n| ${markup} |\n|-|\n| x |`;
  const log = transcript(
    user(markup, { cwd: `/${markup}`, gitBranch: markup }),
    assistant(markdown, {}, { model: markup }),
    assistant({ type: 'thinking', thinking: markdown }),
    assistant(call('c', markup, { file_path: `${markup}.html`, content: markup })),
    user([result('c', markup, { is_error: true })]),
    user(markdown),
  );
  writeFileSync(join(box.project, 'log.jsonl'), log);
  const { page, requests } = await open('log.jsonl');
  t.equal(await page.locator('script, img, b, i, [href^=javascript], body style').count(), 0);
  t.match(await page.locator('#turn-1').innerText(), markup);
  t.equal(requests.length, 1);
});
