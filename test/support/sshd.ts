import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { shellWord } from '../../src/mux/base/processes.ts';
import { Wire } from './wire.ts';

const SSHD = '/usr/sbin/sshd';
const SSH = '/usr/bin/ssh';
const PATH = '/usr/bin:/bin';

/** Options for a test that needs a real sshd. */
export const NEEDS_SSHD = { skip: existsSync(SSHD) && existsSync(SSH) ? false : 'needs sshd' } as const;

export interface HostOptions {
  /** Shell text that runs at each login, before the command. */
  profile?: string;
  /** Whether sshd accepts its key. */
  authorized?: boolean;
  /** What known_hosts says of it. */
  hostKey?: 'known' | 'unknown' | 'changed';
  /** More lines for its block in ssh's configuration. */
  config?: string[];
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/**
 * A real sshd on loopback, with keys and a configuration of its own. Each host is an alias with its own key, and that
 * key's logins get the given environment in place of the account's.
 */
export class Sshd {
  private readonly folder = mkdtempSync(join(tmpdir(), 'cockpit-sshd-'));
  /** The real ssh with this sshd's client configuration: the value for COCKPIT_SSH. */
  readonly ssh = this.file('ssh');
  private readonly wires: Wire[] = [];
  private daemon: ChildProcess | undefined;
  private port = 0;

  static async start(): Promise<Sshd> {
    const sshd = new Sshd();
    await sshd.listen();
    return sshd;
  }

  /** Returns the network in front of the new host. */
  async addHost(alias: string, env: Record<string, string | undefined>, options: HostOptions = {}): Promise<Wire> {
    const { profile = '', authorized = true, hostKey = 'known', config = [] } = options;
    const wire = await Wire.to(this.port);
    this.wires.push(wire);
    const login = this.file(`${alias}.login`);
    const variables = Object.entries(env).flatMap(([name, value]) => (value ? [shellWord(`${name}=${value}`)] : []));
    const fromSshd = 'SSH_CONNECTION="$SSH_CONNECTION" SSH_TTY="$SSH_TTY" TERM="$TERM"';
    const script = [
      '#!/bin/sh',
      `cd ${shellWord(env.HOME ?? this.folder)}`,
      `printf '%s\\n' "$SSH_ORIGINAL_COMMAND" >> ${shellWord(this.file(`${alias}.commands`))}`,
      profile,
      `exec env -i ${variables.join(' ')} ${fromSshd} /bin/sh -c "$SSH_ORIGINAL_COMMAND"`,
    ];
    writeFileSync(login, `${script.join('\n')}\n`, { mode: 0o700 });
    const key = this.makeKey(`${alias}.key`);
    if (authorized) appendFileSync(this.file('authorized_keys'), `command="${login}" ${key}`);
    const known = hostKey === 'changed' ? key : readFileSync(this.file('host.key.pub'), 'utf8');
    if (hostKey !== 'unknown') appendFileSync(this.file('known_hosts'), `${alias} ${known}`);
    const block = [
      `Host ${alias}`,
      ...config,
      `Port ${wire.port}`,
      `HostKeyAlias ${alias}`,
      `IdentityFile ${this.file(`${alias}.key`)}`,
    ];
    writeFileSync(this.file('ssh_config'), `${block.join('\n')}\n${readFileSync(this.file('ssh_config'), 'utf8')}`);
    return wire;
  }

  /** Every command line that the host's shell has been given. */
  commands(alias: string): string[] {
    const file = this.file(`${alias}.commands`);
    return existsSync(file) ? readFileSync(file, 'utf8').trimEnd().split('\n') : [];
  }

  async stop(): Promise<void> {
    for (const wire of this.wires) wire.close();
    if (this.daemon?.kill()) await once(this.daemon, 'exit');
    rmSync(this.folder, { recursive: true, force: true });
  }

  private file(name: string): string {
    return join(this.folder, name);
  }

  private makeKey(name: string): string {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', name, '-f', this.file(name)], { env: { PATH } });
    return readFileSync(this.file(`${name}.pub`), 'utf8');
  }

  private async listen(): Promise<void> {
    // Run by root, sshd insists on this empty folder, which its service unit would have made.
    if (process.platform === 'linux' && userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true, mode: 0o755 });
    this.port = await freePort();
    this.makeKey('host.key');
    this.writeConfigurations();
    const daemon = spawn(SSHD, ['-D', '-e', '-f', this.file('sshd_config')], {
      env: { PATH },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.daemon = daemon;
    let log = '';
    await new Promise<void>((resolve, reject) => {
      daemon.once('exit', () => reject(new Error(`sshd did not start: ${log}`)));
      daemon.stderr.on('data', function untilListening(chunk) {
        log += chunk;
        if (!log.includes('Server listening')) return;
        daemon.stderr.off('data', untilListening);
        resolve();
      });
    });
  }

  private writeConfigurations(): void {
    const write = (name: string, lines: string[]) => writeFileSync(this.file(name), `${lines.join('\n')}\n`);
    write('banner', ['This host is for tests only.']);
    write('sshd_config', [
      `ListenAddress 127.0.0.1:${this.port}`,
      `HostKey ${this.file('host.key')}`,
      `AuthorizedKeysFile ${this.file('authorized_keys')}`,
      `Banner ${this.file('banner')}`,
      // So that the account's shell reads none of its own start-up files.
      `SetEnv HOME=${this.folder} ZDOTDIR=${this.folder}`,
      'PermitUserRC no',
      'PidFile none',
      'StrictModes no',
      'UsePAM no',
      'PasswordAuthentication no',
      'KbdInteractiveAuthentication no',
      'AllowAgentForwarding no',
      'AllowStreamLocalForwarding no',
      // For a jump host.
      'AllowTcpForwarding local',
      'PermitOpen 127.0.0.1:*',
      'PrintLastLog no',
      'MaxStartups 100',
    ]);
    write('ssh_config', [
      'Host *',
      // Whatever name a test gives, ssh looks up nothing and goes nowhere else.
      'HostName 127.0.0.1',
      `Port ${this.port}`,
      `User ${userInfo().username}`,
      `UserKnownHostsFile ${this.file('known_hosts')}`,
      'GlobalKnownHostsFile /dev/null',
      'IdentityFile none',
      'IdentitiesOnly yes',
      'IdentityAgent none',
      // The default exchange takes ten times the processor time.
      'KexAlgorithms curve25519-sha256',
    ]);
    writeFileSync(this.ssh, `#!/bin/sh\nexec ${SSH} -F ${shellWord(this.file('ssh_config'))} "$@"\n`, { mode: 0o700 });
  }
}
