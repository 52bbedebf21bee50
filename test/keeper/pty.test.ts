import t from 'tap';
import { Pty } from '../../src/mux/keeper/pty.ts';

const LONGER_THAN_THE_TEST_MS = 600_000;

/** Everything that `seq` printed, read by a terminal that pauses as `pauseMs` says after each read. */
function count(upTo, pauseMs) {
  return new Promise((resolve) => {
    let output = '';
    const pty = new Pty(
      ['seq', String(upTo)],
      { cols: 80, rows: 24, cwd: '/', env: { PATH: process.env.PATH } },
      {
        output: (bytes) => {
          output += bytes;
          pty.pauseFor(pauseMs);
        },
        exit: () => resolve(output),
      },
    );
    pty.pauseFor(pauseMs);
  });
}

const numbers = (upTo) => Array.from({ length: upTo }, (_, index) => `${index + 1}\r\n`).join('');

t.test('a program that ends while its terminal is paused loses no output', async (t) => {
  t.equal(await count(1000, LONGER_THAN_THE_TEST_MS), numbers(1000));
});

t.test('a flood that is read with breaks arrives whole and in order', async (t) => {
  t.ok((await count(100_000, 1)) === numbers(100_000));
});
