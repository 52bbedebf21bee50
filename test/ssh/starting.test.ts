import t from 'tap';
import { network } from '../support/network.ts';
import { NEEDS_SSHD } from '../support/sshd.ts';

const WHERE = 'clear; echo "in $PWD."\r';

t.test("what is started beside another host's session runs there, and says so", NEEDS_SSHD, async (t) => {
  const net = await network(t);
  const [laptop, desk] = [await net.host('laptop'), await net.host('desk')];
  await laptop.script('home', 'echo at home; cat');
  await desk.script('etl', 'echo at the desk; cat');
  await laptop.ok('host', 'add', 'desk');
  let person = laptop.open(['attach', 'desk:etl']);
  await person.sees('at the desk');

  person.type(`\x02"${WHERE}`);
  await person.sees(`in ${desk.project}.`);
  t.match(person.text(), /─ \S desk:etl.*━ shell on desk/s);

  person.type('\x02:new job --disposable -- sh\r');
  await person.until(() => /\d \S desk:job/.test(person.statusLine()));
  t.match(await desk.session('job'), { local: true, cwd: desk.project });
  person.type('\x02:new near --host localhost --disposable -- cat\r');
  await person.until(() => /\d \S near/.test(person.statusLine()));
  t.match(await laptop.session('near'), { local: true, cwd: laptop.home });

  person.type('\x021cockpit new third --disposable -- sh -c \'echo THI""RD; exec cat\'\r');
  await person.until(() => person.shows('THIRD') && person.statusLine().includes('desk:third'));
  t.equal(person.text().split('≡').length, 2, 'cockpit in that shell moves this client');
  person.type('\x020\x02%cockpit attach etl --host desk\r');
  await person.sees('at the desk');

  desk.wire.down();
  await person.sees('shell on desk · desk cannot be reached');
  person.command('c');
  await person.sees('desk is away');
  desk.wire.up();
  person.command('d');
  await person.exited;
  person = laptop.open(['attach', 'desk:etl']);
  await person.sees(/at the desk.*shell on desk.*cockpit new third/s);
  person.type('\x02oexit\r');
  await person.stopsSeeing('shell on desk');
  t.same((await laptop.sessions()).flatMap(({ name, local }) => (local ? name : [])).sort(), ['home', 'near']);

  const direct = laptop.open(['attach', 'etl', '--host', 'desk']);
  await direct.sees('at the desk');
  direct.type(`\x02%${WHERE}`);
  await direct.sees(`in ${desk.project}.`);
  t.match(direct.text(), /─ \S desk:etl.*━ shell on desk.*≡ desk /s, 'a client attached there says so too');
});
