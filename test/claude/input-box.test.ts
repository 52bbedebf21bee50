import t from 'tap';
import { readScreen } from '../../src/mux/claude/dialogs/recognise.ts';
import { screenFromAnsi } from '../../src/mux/screen/emulator/emulator.ts';

const RULE = '─'.repeat(45);
const FOOTER = '  ⏸ plan mode on (shift+tab to cycle)';
const SUSPENDED = 'Claude Code is suspended. Run `fg` to bring';

function read(...lines: string[]) {
  const screen = screenFromAnsi(lines.join('\n'), { cols: 45, rows: 12 });
  return readScreen({ ...screen, cursor: { x: 0, y: lines.length - 1, shape: 0 } });
}

t.match(read(' a name that leaves no room for the rule i… ─', '❯ hi', RULE, FOOTER).box, { text: 'hi', mode: 'plan' });
t.match(read(`─── ↑ 8 more ${RULE.slice(13)}`, '  the end', RULE, FOOTER).box, { text: 'the end' }, 'scrolled');
t.equal(read(RULE, '❯', RULE, '  search prompts:   ⏸ plan mode on').box, null, 'the history search takes the keys');
t.match(read(RULE, '❯', RULE, FOOTER, '', SUSPENDED), { box: null, suspended: true }, 'a box above the notice is dead');
t.match(read(SUSPENDED, RULE, '❯', RULE, FOOTER), { box: { text: '' }, suspended: false }, 'one below it is not');
t.match(read('! for shell mode', 'effort: medium', ' Its name', 'echo hi').box, { text: 'echo hi', shell: true });
