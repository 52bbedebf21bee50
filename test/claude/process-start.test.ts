import t from 'tap';
import { macOS } from '../../src/mux/base/process-table.ts';
import { isLive } from '../../src/mux/claude/files/status-files.ts';

/** What `ps -o pid=,ppid=,pgid=,state=,lstart=,comm=` printed for one process in two time zones. procps recorded them, in the columns that macOS has too. */
const RECORDED = {
  UTC: '26316 26314 26314 S Sat Dec 26 10:06:31 2026 claude\n',
  local: '26316 26314 26314 S Sat Dec 26 02:06:31 2026 claude\n',
};

t.test('on a Mac in any time zone, a process is known by the start that Claude Code wrote in UTC', async (t) => {
  const mac = macOS((_program, _args, env) => (env.TZ === 'UTC' ? RECORDED.UTC : RECORDED.local));
  const [{ pid }] = mac.table();
  t.ok(isLive({ pid, procStart: 'Sat Dec 26 10:06:31 2026' }, mac.entry));
  t.notOk(isLive({ pid, procStart: 'Sat Dec 26 02:06:31 2026' }, mac.entry), 'another start is another process');
});

t.test("on a Mac, each fact is read from its tool's output", async (t) => {
  // In the forms that the manuals of ps, lsof and ioreg give. No Mac printed these.
  const printed = {
    'ps -ax':
      '    1     0     1 Ss   Sat Dec  5 09:00:01 2026     launchd\n  812     1   812 T+   Sat Dec 26 10:06:31 2026     Google Chrome\n  813   812   812 Z    Sat Dec 26 10:06:32 2026     (sh)\n',
    'ps -wwE': 'claude --model opus HOME=/Users/dev CLAUDE_CONFIG_DIR=/Users/dev/My Files/claude\n',
    'lsof -a': 'p812\nfcwd\nn/Users/dev/my shop\n',
    'lsof -t': '812\n',
    'ioreg -rd1':
      '+-o Mac  <class IOPlatformExpertDevice>\n    {\n      "IOPlatformUUID" = "0A1B2C3D-0000-4000-8000-00000000BEEF"\n    }\n',
  };
  const mac = macOS((program, [first]) => printed[`${program} ${first}`]);
  t.same(mac.table(), [
    { pid: 1, parent: 0, leader: 1, started: 'Sat Dec  5 09:00:01 2026', name: 'launchd', stopped: false },
    { pid: 812, parent: 1, leader: 812, started: 'Sat Dec 26 10:06:31 2026', name: 'Google Chrome', stopped: true },
  ]);
  t.same(mac.environment(812).slice(1), ['HOME=/Users/dev', 'CLAUDE_CONFIG_DIR=/Users/dev/My Files/claude']);
  t.equal(mac.folder(812), '/Users/dev/my shop');
  t.same([mac.hasOpen(812, 'LOCK'), mac.hasOpen(81, 'LOCK')], [true, false]);
  t.equal(mac.machineId(), '0A1B2C3D-0000-4000-8000-00000000BEEF');
});
