import { createHash } from 'node:crypto';
import t from 'tap';
import { makePrivateFolder } from '../../src/mux/base/paths.ts';
import { DEFAULT_CONFIG } from '../../src/mux/config/load.ts';
import { Attribute, RGB, rowText, screenText } from '../../src/mux/screen/screen.ts';
import { KeeperLink } from '../../src/mux/server/panes/keeper-link.ts';
import { KeeperPanes } from '../../src/mux/server/panes/keeper-panes.ts';
import { SshAgentLinks } from '../../src/mux/server/panes/ssh-agent-links.ts';
import { TmuxTerminal } from '../../src/mux/tmux/terminal.ts';
import { sandbox } from '../support/sandbox.ts';
import { until } from '../support/wait.ts';
import { NEEDS_TMUX, privateTmux } from './private-tmux.ts';

const SIZE = { cols: 80, rows: 12 };

async function keeperTerminal(box, command) {
  // The keeper is started with this process's environment.
  process.env = { ...box.env };
  makePrivateFolder(box.paths.state);
  const keeper = new KeeperLink(box.paths, () => {});
  const panes = new KeeperPanes(keeper, () => DEFAULT_CONFIG, new SshAgentLinks(box.paths, () => {}));
  box.onClose(() => keeper.stop());
  await panes.spawn({ pane: 'one', command, cwd: box.project, env: box.env, size: SIZE });
  return panes.terminal('one');
}

async function tmuxTerminal(box, command) {
  const { tmux, run } = await privateTmux(box, command, SIZE);
  await run('set-option', '-g', 'remain-on-exit', 'on');
  const terminal = new TmuxTerminal(tmux, '%0');
  terminal.listen();
  box.onClose(() => terminal.close());
  return terminal;
}

for (const [kind, open, options] of [
  ["the keeper's terminal", keeperTerminal, {}],
  ["tmux's terminal", tmuxTerminal, NEEDS_TMUX],
] as const) {
  t.test(kind, options, async (t) => {
    /** The script runs in raw mode, and the test goes on once it has started. */
    async function running(t, script) {
      const terminal = await open(sandbox(t), ['sh', '-c', `stty raw -echo; printf 'ready\\r\\n'; ${script}`]);
      const sees = (text) =>
        until(async () => {
          const screen = await terminal.read();
          return screenText(screen).includes(text) && screen;
        }, text);
      await sees('ready');
      return { terminal, sees };
    }

    t.test('gives its size, text, attributes, cursor and title', async (t) => {
      const { terminal, sees } = await running(t, 'cat');
      await terminal.send(
        '\x1b]2;a title\x07 \x1b[1;7m Tab \x1b[0m 日本語 \x1b[38;2;1;2;3mx\r\n\x1b[0;44m  \x1b[0m\r\nend',
      );
      const screen = await sees('end');
      t.same(screen.size, SIZE);
      t.equal(screen.rows.length, SIZE.rows);
      t.equal(rowText(screen.rows[1]).trimEnd(), '  Tab  日本語 x');
      t.equal(screen.rows[1].find(([text]) => text === ' Tab ')[4], Attribute.bold | Attribute.inverse);
      t.equal(screen.rows[1].find(([text]) => text === '本')[1], 2);
      t.equal(screen.rows[1].find(([text]) => text === 'x')[2], RGB + 0x010203);
      t.match(screen.rows[2][0], { 0: '  ', 3: 4 }, 'blanks keep their background');
      t.match(screen.cursor, { x: 3, y: 3 });
      t.equal(screen.title, 'a title');
    });

    t.test('shows the alternate screen, and a hidden cursor as none', async (t) => {
      const { terminal, sees } = await running(t, 'cat');
      await terminal.send('\x1b[?1049h\x1b[?25l\x1b[Hother');
      const screen = await sees('other');
      t.equal(screenText(screen), 'other');
      t.equal(screen.cursor, null);
      t.ok(screen.modes.alternateScreen);
    });

    t.test('delivers input exactly and in order, a megabyte too', async (t) => {
      const inputs = [
        Array.from({ length: 128 }, (_, code) => String.fromCharCode(code)).join(''),
        ...['Enter', ';', '-t', '#(id) #{pane_id} $HOME ~ "\'\\', '', '\r\n', '日本語 👍', '\x1b[200~a\nb\x1b[201~\r'],
        'é\n'.repeat(350_000),
      ];
      const whole = Buffer.from(inputs.join(''));
      const { terminal, sees } = await running(t, `head -c ${whole.length} | sha256sum; cat`);
      await Promise.all(inputs.map((input) => terminal.send(input)));
      t.match(screenText(await sees('  -')), createHash('sha256').update(whole).digest('hex'));
    });

    t.test('rings after output, until the listener leaves', async (t) => {
      const { terminal, sees } = await running(t, 'cat');
      let [left, heard] = [0, ''];
      const leave = terminal.onRing(() => left++);
      terminal.onRing(async () => {
        heard = screenText(await terminal.read());
      });
      await terminal.send('first');
      await until(() => heard.includes('first'));
      t.ok(left > 0);
      leave();
      left = 0;
      await terminal.send(`${'\r\nflood'.repeat(20_000)} last`);
      await until(() => heard.includes('last'));
      await sees('last');
      t.equal(left, 0);
    });

    t.test('refuses input once its program has gone', async (t) => {
      const { terminal } = await running(t, 'head -c 1');
      const refusal = await until(() =>
        terminal.send('x').then(
          () => null,
          (error) => error,
        ),
      );
      t.equal(refusal.code, 'not-running');
    });
  });
}
