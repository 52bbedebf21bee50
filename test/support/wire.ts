import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** About one packet, so that a slow wire delivers in steps as a real one does. */
const PACKET_BYTES = 1400;

/** A stretch of network on loopback, in front of a port: it can be slow, silent, cut or down. */
export class Wire {
  /** Each way. */
  delayMs = 0;
  bitsPerSecond = Number.POSITIVE_INFINITY;
  /** Both ways, since it was made. */
  bytes = 0;
  connections = 0;
  private isDown = false;
  private thawed: Promise<void> = Promise.resolve();
  private endFreeze = () => {};
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true, allowHalfOpen: true }, (near) => this.accept(near));

  private constructor(private readonly target: number) {}

  static async to(port: number): Promise<Wire> {
    const wire = new Wire(port);
    await once(wire.server.listen(0, '127.0.0.1'), 'listening');
    return wire;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  /** Drops every connection, and whatever is on its way. */
  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  /** Cuts, and lets nothing through until `up`. */
  down(): void {
    this.isDown = true;
    this.cut();
  }

  /** Holds every byte, and tells neither end, until `up` delivers them late. */
  freeze(): void {
    this.thawed = new Promise((resolve) => {
      this.endFreeze = resolve;
    });
  }

  up(): void {
    this.isDown = false;
    this.endFreeze();
  }

  close(): void {
    this.down();
    this.server.close();
  }

  private accept(near: Socket): void {
    if (this.isDown) return void near.on('error', () => {}).resetAndDestroy();
    this.connections++;
    const far = connect({ port: this.target, host: '127.0.0.1', noDelay: true, allowHalfOpen: true });
    this.carry(near, far);
    this.carry(far, near);
  }

  private carry(from: Socket, to: Socket): void {
    let queue: Promise<unknown> = Promise.resolve();
    let freeAt = 0;
    const later = (bytes: number, deliver: () => void): void => {
      freeAt = Math.max(freeAt, performance.now()) + (bytes * 8000) / this.bitsPerSecond;
      const due = freeAt + this.delayMs;
      queue = queue.then(async () => {
        if (due > performance.now() && !to.destroyed) await sleep(due - performance.now());
        await this.thawed;
        if (!to.destroyed) deliver();
      });
    };
    this.sockets.add(from);
    from.on('data', (chunk) => {
      this.bytes += chunk.length;
      for (let at = 0; at < chunk.length; at += PACKET_BYTES) {
        const packet = chunk.subarray(at, at + PACKET_BYTES);
        later(packet.length, () => to.write(packet));
      }
    });
    from.on('end', () => later(0, () => to.end()));
    from.on('error', () => {});
    from.on('close', () => {
      this.sockets.delete(from);
      later(0, () => to.destroySoon());
    });
  }
}
