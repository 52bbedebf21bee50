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
