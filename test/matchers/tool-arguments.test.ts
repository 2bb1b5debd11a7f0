import { expect, test } from 'vitest'
import { errorCodesOf, has, lastReport, python } from '../support/index.ts'

const calling = (parameters, given) => [
  {
    tools: [{ type: 'function', function: { name: 'tide', parameters } }],
    messages: [
      { role: 'user', content: 'High water?' },
      { role: 'assistant', tool_calls: [{ type: 'function', function: { name: 'tide', arguments: given } }] },
    ],
  },
]
const of = (x, more = {}) => ({ type: 'object', properties: { x }, ...more })
const STOP = {
  type: 'object',
  properties: { port: { type: 'string' } },
  required: ['port'],
  additionalProperties: false,
}
const nullable = (schema) => ({ anyOf: [schema, { type: 'null' }] })

/** A schema, arguments that fit, arguments that do not, and the argument to name. */
type Case = [object, object, object, string]

const STANDARD: Case[] = [
  [of({ type: 'integer' }), { x: 2 }, { x: 'two' }, 'x'],
  [of({ type: 'integer' }), { x: 2 }, { x: 2.5 }, 'x'],
  [of({ type: 'string' }, { required: ['x'] }), { x: '' }, {}, 'x'],
  [of({ type: 'string' }, { required: ['x'] }), { x: 'a' }, { x: null }, 'x'],
  [of({ type: ['string', 'null'] }, { required: ['x'] }), { x: null }, { x: true }, 'x'],
  [of({ enum: ['m', 'ft'] }), { x: 'm' }, { x: 'M' }, 'x'],
  [of({ minimum: 1, maximum: 7 }), { x: 7 }, { x: 8 }, 'x'],
  [of({ type: 'string', pattern: '^[A-Z]{3}$' }), { x: 'OBN' }, { x: 'Oban' }, 'x'],
  [of({ type: 'string', format: 'date' }), { x: 'tomorrow' }, { x: 1 }, 'x'],
  [of({ type: 'array', minItems: 1 }), { x: [1] }, { x: [] }, 'x'],
  [of({ type: 'array', items: STOP }), { x: [{ port: 'a' }] }, { x: [{ port: 'a' }, { port: 1 }] }, 'x[1].port'],
  [of(STOP), { x: { port: 'a' } }, { x: { port: 'a', 'a/b %': 1 } }, 'x.a/b %'],
  [of(nullable({ $ref: '#/$defs/Stop' }), { $defs: { Stop: STOP } }), { x: null }, { x: {} }, 'x.port'],
  [of({ oneOf: [{ type: 'string' }, { type: 'number' }] }), { x: 1 }, { x: [] }, 'x'],
  [{ properties: { type: { type: 'string' }, id: { type: 'integer' } } }, { type: 'a', id: 1 }, { id: 'a' }, 'id'],
]

const DIALECTS: Case[] = [
  [of({ type: 'str' }, { type: 'dict' }), { x: 'a' }, { x: 1 }, 'x'],
  [of({ type: 'INTEGER', enum: ['1', '2'] }), { x: 1 }, { x: 3 }, 'x'],
  [of({ type: 'string', nullable: true }, { required: ['x'] }), { x: null }, {}, 'x'],
  [of({ type: 'string', required: true }), { x: 'a' }, {}, 'x'],
  [of({ type: 'integer' }), { x: 2n ** 60n }, { x: 'a' }, 'x'],
  [{ x: { type: 'int, optional', default: '' } }, {}, { x: 'a' }, 'x'],
  [{ x: { type: 'List[Optional[float]]' } }, { x: [1, null] }, { x: [1, 'a'] }, 'x[1]'],
  [{ type: { type: 'str' }, properties: { type: 'Dict[str, int]' } }, { type: 'a', properties: {} }, { y: 1 }, 'y'],
  [[{ name: 'x', type: 'bool', required: true }], { x: false }, {}, 'x'],
  [
    { type: 'object', properties: { x: { type: 'string', enum: null, const: null }, y: null }, required: null },
    { x: 'a', y: null },
    { x: 1, y: null },
    'x',
  ],
  [of(STOP), { x: { port: 'a', other: null } }, { x: { port: null, other: null } }, 'x.port'],
]

test.for([...STANDARD, ...DIALECTS])('%j', async ([schema, good, bad, argument], { task }) => {
  await expect(calling(schema, good)).toBeWellFormedConversations({ strict: true })
  await expect(calling(schema, bad)).not.toBeWellFormedConversations()
  expect(errorCodesOf(task)).toEqual(['invalid-tool-call'])
  const { evidence } = lastReport(task).findings[0].cases[0]
  expect(evidence.argument ?? evidence.key).toBe(`"${argument}"`)
})

test.runIf(has.python)("Python's jsonschema gives those verdicts", async () => {
  const verdicts = await python(
    `from jsonschema import Draft202012Validator as Validator
result = [[Validator(schema).is_valid(each) for each in (good, bad)] for schema, good, bad, _ in data]`,
    STANDARD,
  )
  expect(verdicts).toEqual(STANDARD.map(() => [true, false]))
})

test.for<[string, unknown]>([
  ['a type that is not known', of({ type: 'Callable[[float], float]' })],
  ['a union', of({ type: 'Union[int, str]' })],
  ['a reference to another file', of({ $ref: 'other.json#/Port' })],
  ['a reference that leads nowhere', of({ $ref: '#/$defs/Port' })],
  ["a pattern of Python's", of({ pattern: '(?P<a>x)\\Z' })],
  ['a pattern that would never end', of({ pattern: '^(a+)+$' })],
  ['keywords of the wrong kind', of({ enum: 'a', minLength: 'few', items: 'string' }, { required: 'x' })],
  ['no parameters', undefined],
])('%s constrains nothing', async ([, schema]) => {
  await expect(calling(schema, { x: `${'a'.repeat(60)}!` })).toBeWellFormedConversations({ strict: true })
})

test('a schema that refers only to itself is reported', async ({ task }) => {
  await expect(calling({ $ref: '#' }, {})).not.toBeWellFormedConversations()
  expect(lastReport(task).findings[0].summary).toContain('schema cannot be applied')
})
