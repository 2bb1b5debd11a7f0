// What a template makes of calls, and of parts that are not text.
import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { conversations, loadTokenizer } from 'vitest-llm-data'
import { has, lastReport, SAMPLE, SHARED } from '../support/index.ts'

const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
const HARD = {
  text: ' Say "hi" \\ it\'s <b>&é 한\n\t{x} 😀 ',
  days: -2.5,
  tiny: 1e-7,
  tidal: true,
  none: null,
  stops: [1, 'a"b\n', { port: ['Oban', false] }],
}
const calling = (...all) => ({
  messages: [
    { role: 'user', content: 'High water?' },
    {
      role: 'assistant',
      content: '',
      tool_calls: all.map((given, i) => ({
        id: `ferry000${i}`,
        type: 'function',
        function: { name: 'Tide_table', arguments: given },
      })),
    },
  ],
})
const around = (body) => `{% for m in messages %}${body}{{ eos_token }}{% endfor %}`
const printing = (call) =>
  around(`{{ m.content }}{% for c in m.tool_calls %}{% set f = c.function %}${call}{% endfor %}`)
const eachAs = (argument) => printing(`{{ f.name }}({% for k, v in f.arguments | items %}${argument} {% endfor %})`)

async function findings(task, template, row) {
  await expect(tokenizer)
    .toHaveSoundChatTemplate({ template, on: conversations([row]) })
    .catch((error) => expect(error.message).toContain('Measured:'))
  return lastReport(task).findings
}
const changes = async (task, template, row) =>
  (await findings(task, template, row)).filter(({ code }) => code === 'tool-call-changed')

test.for([
  printing('{{ f | tojson }}'),
  printing(
    '{"arguments": {{ f.arguments | tojson(ensure_ascii=true, sort_keys=true, indent=2) }}, "name": "{{ f.name }}"}',
  ),
  printing('{{ f.name }}(**{{ f.arguments }})'),
  eachAs('<arg name="{{ k }}">{{ v }}</arg>'),
  eachAs('{{ k }}={{ v | tojson }}'),
  eachAs(`{{ k }}={{ v | tojson | replace("'", "\\\\'") }}`),
])('%s keeps the meaning', async (template, { task }) => {
  expect(await changes(task, template, calling(HARD, { port: 'Oban' }))).toEqual([])
})

test.for<[string, string, string?]>([
  ['Python dictionary', printing('{"name": "{{ f.name }}", "arguments": {{ f.arguments }} }')],
  ['quoted and escaped', printing('{{ f.name }} {{ f.arguments | tojson | tojson }}')],
  ['name is changed', printing('{{ f.name | lower }} {{ f.arguments | tojson }}')],
  [
    'does not parse',
    printing(
      `{{ f.name }} { {% for k, v in f.arguments | items %}"{{ k }}": "{{ v }}"{{ ',' if not loop.last }}{% endfor %} }`,
    ),
  ],
  ['another value', printing('{{ f.name }} {{ f.arguments | tojson | replace("Oban", "Mull") }}'), 'stops'],
  ['another value', eachAs('{{ k }}={{ v | e }}'), 'text'],
  ['another value', eachAs('{{ k }}={{ (v | string)[:12] }}'), 'text'],
  ['another value', eachAs('{{ k }}="{{ v }}"'), 'days'],
  ['another value', eachAs('{{ k }}={{ v | int if v is float else v }}'), 'days'],
  ['another value', eachAs('{{ k }}={{ v if v is string or v is not iterable }}'), 'stops'],
  ['left out', eachAs('{% if v is not boolean %}{{ k }}={{ v }}{% endif %}'), 'tidal'],
])('%s: %s', async ([note, template, argument], { task }) => {
  const [{ severity, cases }] = await changes(task, template, calling({}, HARD))
  expect([severity, cases[0].note]).toEqual(['error', expect.stringContaining(note)])
  expect(cases[0].evidence.argument).toBe(argument && `"${argument}"`)
  expect(cases[0].evidence.rendered).not.toContain('zzq')
})

test('a template that takes arguments as a string says so', async ({ task }) => {
  const template = printing('{{ f.name }} {{ f.arguments }}')
  expect((await changes(task, template, calling(HARD)))[0].fix).toContain('Write them as JSON strings')
  expect(await changes(task, template, calling(JSON.stringify(HARD)))).toEqual([])
})

const showing = (...parts) => ({
  messages: [
    { role: 'user', content: [...parts, { type: 'text', text: 'Which bird?' }] },
    { role: 'assistant', content: [{ type: 'text', text: 'A wren.' }] },
  ],
})
const partsAs = (other) =>
  around(`{% for p in m.content %}{% if p.type == 'text' %}{{ p.text }}${other}{% endif %}{% endfor %}`)
const IMAGE = { type: 'image' }
const FOR_PICTURES = partsAs(`{% elif p.type == 'image' %}<image>`)

test.for<[string, string, object[], string[]]>([
  ['a picture is printed', FOR_PICTURES, [IMAGE, IMAGE], []],
  ['a picture is dropped', partsAs(''), [IMAGE], ['"image"']],
  ['only the first is printed', partsAs('{% elif loop.first %}<image>'), [IMAGE, IMAGE], ['"image"']],
  ['a picture is printed as data', partsAs('{% else %}{{ p }}'), [IMAGE], ['"image"']],
  ['a sound is dropped', FOR_PICTURES, [IMAGE, { type: 'audio' }], ['"audio"']],
  ["Bedrock's document is dropped", FOR_PICTURES, [IMAGE, { document: { name: 'Tides' } }], ['"document"']],
])('%s', async ([, template, parts, dropped], { task }) => {
  const found = await findings(task, template, showing(...parts))
  const errors = found.filter(({ code, severity }) => code === 'content-dropped' && severity === 'error')
  expect(errors.flatMap(({ cases }) => cases[0].evidence.part ?? [])).toEqual(dropped)
})

test.runIf(has.shared)('no public template changes a call, and those for pictures print them', async ({ task }) => {
  const folder = `${SHARED}/data/templates`
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jinja'))
  expect(names.length).toBeGreaterThan(40)
  for (const name of names) {
    for (const given of [HARD, JSON.stringify(HARD)])
      expect([name, await changes(task, `${folder}/${name}`, calling(given, given))]).toEqual([name, []])
    if (!/_vl|qwen3_[56]/.test(name)) continue
    const codes = (await findings(task, `${folder}/${name}`, showing(IMAGE))).map(({ code }) => code)
    expect([name, ...codes]).not.toContain('content-dropped')
  }
})
