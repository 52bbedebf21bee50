// Reads tap's report, prints each failure whole, and counts. Here every system program is installed, so a skip is a failure.
import { text } from 'node:stream/consumers';

const lines = (await text(process.stdin)).split('\n');
let passed = 0;
let failed = 0;
let subtestIndent = -1;

for (const [index, line] of lines.entries()) {
  const [, indent, not, rest] = /^( *)(not )?ok \d+(.*)/.exec(line) ?? [];
  if (/^ *1\.\.\d+/.test(line)) subtestIndent = line.indexOf('1') - 4;
  if (indent === undefined) continue;
  const closesSubtest = indent.length === subtestIndent;
  subtestIndent = -1;
  if (not || /# (SKIP(?! needs root)|TODO)/.test(rest)) {
    if (!closesSubtest) failed++;
    const end = lines[index + 1] === `${indent}  ---` ? lines.indexOf(`${indent}  ...`, index) : index;
    console.log(lines.slice(index, Math.min(Math.max(end, index) + 1, index + 120)).join('\n'));
  } else if (indent === '') console.log(line);
  else if (!closesSubtest) passed++;
}

if (failed === 0 && (process.argv[2] !== '0' || passed === 0)) {
  console.log(lines.slice(-40).join('\n'));
  failed = 1;
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
