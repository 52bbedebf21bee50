import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Paths } from '../base/paths.ts';
import { checkDestination, remoteCommand, sshArguments, sshProgram } from '../ssh/destination.ts';
import { cannotRunSsh, explainExit } from '../ssh/failures.ts';
import { readHostList } from '../ssh/host-list.ts';
import { withLoginPath } from '../ssh/login-path.ts';

/** Runs the host's own `doctor`, which needs no server there. Resolves to its lines and its exit code. */
export async function doctorOn(
  host: string,
  paths: Paths,
  env: NodeJS.ProcessEnv,
  flags: string,
): Promise<{ lines: string[]; code: number }> {
  const path = readHostList(paths).find((known) => known.host === host)?.path;
  checkDestination({ host, path });
  const options = { env, mayPrompt: process.stdin.isTTY === true };
  const ssh = sshProgram(options);
  const attempt = async (loginPath: string | undefined): Promise<{ lines: string[]; code: number }> => {
    const child = spawn(
      ssh.program,
      sshArguments(host, remoteCommand(path, loginPath, `doctor${flags}`), options.mayPrompt),
      { env: ssh.env, stdio: ['ignore', 'pipe', 'pipe'] },
    );
    const ended = once(child, 'close').catch((error) => Promise.reject(cannotRunSsh(ssh.program, error)));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
    const first = stdout.search(/^[✓!✗] /m);
    if (first < 0) throw explainExit({ host, path }, code, stderr);
    return { lines: stdout.slice(first).trimEnd().split('\n'), code };
  };
  return withLoginPath(paths, host, options, attempt);
}
