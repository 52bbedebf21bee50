import { type Static, Type } from '@sinclair/typebox';
import type { ScreenDiff } from '../../screen/diff.ts';
import { MAX_SIDE, type Row } from '../../screen/screen.ts';
import { Nullable, SizeSchema } from './common.ts';

const Cells = Type.Integer({ minimum: 0, maximum: MAX_SIDE });

const RunSchema = Type.Unsafe({
  type: 'array',
  minItems: 5,
  items: [Type.String(), Cells, Type.Integer(), Type.Integer(), Type.Integer(), Type.String(), Type.Integer()],
});
const RowSchema = Type.Unsafe<Row>(Type.Array(RunSchema));

export const ScreenDiffSchema = Type.Unsafe<ScreenDiff>(
  Type.Object({
    size: Type.Optional(SizeSchema),
    scroll: Type.Optional(Cells),
    rows: Type.Array(Type.Tuple([Cells, RowSchema])),
    cursor: Nullable(Type.Object({ x: Cells, y: Cells, shape: Type.Integer({ minimum: 0, maximum: 6 }) })),
    modes: Type.Optional(Type.Record(Type.String(), Type.Union([Type.Boolean(), Type.Integer(), Type.String()]))),
    title: Type.Optional(Type.String()),
  }),
);

/** Scrollback, then the screen. `wrapped` lists the rows that continue the one above. */
export const History = Type.Object({ rows: Type.Array(RowSchema), wrapped: Type.Array(Type.Integer()) });
export type History = Static<typeof History>;

/** What a program tells its terminal apart from cells. */
export const Signal = Type.Union([
  Type.Object({ kind: Type.Literal('bell') }),
  Type.Object({ kind: Type.Literal('clipboard'), base64: Type.String({ pattern: '^[A-Za-z0-9+/=]*$' }) }),
]);
export type Signal = Static<typeof Signal>;

/** The colours of the person's terminal, as 0xrrggbb, for programs that ask. */
export const Palette = Type.Object({ foreground: Type.Integer(), background: Type.Integer() });
export type Palette = Static<typeof Palette>;
