import type { Caller } from '../../protocol/service.ts';
import type { Size } from '../../screen/screen.ts';

interface Room {
  readonly size: Size;
  readonly claim: boolean;
}

interface Contest {
  readonly rooms: Map<Caller, Room>;
  owner?: Caller | undefined;
}

/** Decides each pane's size: that of the client that last typed in it, or else of the first that claimed it. */
export class Sizes {
  private readonly contests = new Map<string, Contest>();
  private readonly callers = new WeakSet<Caller>();

  constructor(private readonly resize: (pane: string, size: Size) => void) {}

  sizeOf(pane: string): Size | undefined {
    const contest = this.contests.get(pane);
    return contest?.owner && contest.rooms.get(contest.owner)?.size;
  }

  ownerOf(pane: string): Caller | undefined {
    return this.contests.get(pane)?.owner;
  }

  offer(caller: Caller, pane: string, room: Room): void {
    if (caller.signal.aborted) return;
    if (!this.callers.has(caller)) caller.signal.addEventListener('abort', () => this.leave(caller));
    this.callers.add(caller);
    const contest: Contest = this.contests.get(pane) ?? { rooms: new Map() };
    this.contests.set(pane, contest);
    contest.rooms.set(caller, room);
    if (contest.owner === caller || (room.claim && !contest.owner)) this.give(pane, contest, caller);
  }

  typedIn(caller: Caller, pane: string): void {
    const contest = this.contests.get(pane);
    if (contest?.rooms.has(caller) && contest.owner !== caller) this.give(pane, contest, caller);
  }

  private leave(caller: Caller): void {
    for (const [pane, contest] of this.contests) {
      contest.rooms.delete(caller);
      if (contest.rooms.size === 0) this.contests.delete(pane);
      if (contest.owner === caller) this.give(pane, contest, [...contest.rooms].find(([, { claim }]) => claim)?.[0]);
    }
  }

  private give(pane: string, contest: Contest, owner: Caller | undefined): void {
    contest.owner = owner;
    const size = this.sizeOf(pane);
    if (size) this.resize(pane, size);
  }
}
