import type { ToolItem } from '../items.ts';
import { type Fields, fieldsOf, stringOf } from '../records/fields.ts';
import { printableLine } from '../text/printable.ts';

type Task = NonNullable<ToolItem['tasks']>[number];

/** Each call carries the whole list, so a list without bound would cost its length squared. */
const MAX_TASKS = 200;

/** The checklist that TaskCreate and TaskUpdate build up, one call at a time. */
export class TaskList {
  private readonly tasks = new Map<string, Task>();

  /** The list after a call that succeeded, if it is one that changes the list. */
  after(name: string, input: Fields, details: Fields): Task[] | undefined {
    if (name !== 'TaskCreate' && name !== 'TaskUpdate') return undefined;
    const id = stringOf(input.taskId) ?? stringOf(fieldsOf(details.task).id);
    if (!id) return undefined;
    const before = name === 'TaskUpdate' ? this.tasks.get(id) : undefined;
    const text = printableLine(stringOf(input.subject) ?? before?.text ?? `Task ${id}`);
    const status = printableLine(stringOf(input.status) ?? before?.status ?? 'pending');
    if (status === 'deleted') this.tasks.delete(id);
    else this.tasks.set(id, { text, status });
    const [oldest = id] = this.tasks.keys();
    if (this.tasks.size > MAX_TASKS) this.tasks.delete(oldest);
    return [...this.tasks.values()];
  }
}
