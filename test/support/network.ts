import { Sandbox } from './sandbox.ts';
import { type HostOptions, Sshd } from './sshd.ts';
import type { Wire } from './wire.ts';

export type Host<Box extends Sandbox = Sandbox> = Box & { readonly wire: Wire };

/** Sandboxes that can reach each other by name through a real sshd. */
export class Network {
  private readonly boxes: Sandbox[] = [];

  private constructor(readonly sshd: Sshd) {}

  static async start(): Promise<Network> {
    return new Network(await Sshd.start());
  }

  /** A sandbox that others reach under this name. */
  async host(name: string, options?: HostOptions): Promise<Host> {
    return this.join(name, new Sandbox(), options);
  }

  async join<Box extends Sandbox>(name: string, box: Box, options?: HostOptions): Promise<Host<Box>> {
    this.boxes.push(box);
    box.env.COCKPIT_SSH = this.sshd.ssh;
    return Object.assign(box, { wire: await this.sshd.addHost(name, box.env, options) });
  }

  /** sshd goes first, so that no host starts another's server again. */
  async close(): Promise<void> {
    await this.sshd.stop();
    await Promise.all(this.boxes.map((box) => box.close()));
  }
}

/** A network that goes when the test ends. */
export async function network(t: { teardown(cleanUp: () => Promise<void>): void }): Promise<Network> {
  const net = await Network.start();
  t.teardown(() => net.close());
  return net;
}
