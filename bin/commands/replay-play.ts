import { usageError } from '../../src/mux/base/errors.ts';
import { Player } from '../../src/mux/client/views/player.ts';
import { withFullScreen } from '../../src/mux/ui/full-screen.ts';
import { STDIN } from '../../src/replay/log-error.ts';
import { Playback, readSteps } from '../../src/replay/playback.ts';
import type { playSpec } from '../specs/replay.ts';
import type { Args } from '../specs/spec.ts';

export async function run({
  file,
  speed = 1,
  'max-pause': maxPause = 2,
  paused,
}: Args<typeof playSpec>): Promise<void> {
  if (speed <= 0) throw usageError('usage', '--speed must be above 0');
  if (maxPause < 0) throw usageError('usage', '--max-pause cannot be negative');
  if (file === STDIN) throw usageError('usage', 'replay play reads keys from standard input, so it needs a file');
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw usageError('no-terminal', 'replay play needs a terminal; replay show prints the chat without one');
  }
  const { steps, summary } = await readSteps(file);
  if (steps.length === 0) throw usageError('empty', `${file} holds no conversation to play`);
  const options = {
    speed,
    maxPauseMs: maxPause * 1000,
    paused,
    title: summary.title ?? '',
    cwd: summary.cwd ?? undefined,
  };
  await withFullScreen({ mouse: false, theme: 'auto' }, (host) =>
    host.openOverlay((handle) => new Player(handle, new Playback(steps), options)),
  );
}
