import { afterEach, expect, test, vi } from 'vitest'
import { loadTokenizer } from 'vitest-llm-data'
import { templateOf } from '../../dist/src/templates/jinja/index.js'
import { DATA, editedTokenizer, failure, fileWith, has, python, SAMPLE, vectors } from '../support/index.ts'

const letters = { encode: () => [], decode: () => '' }
const plain = await loadTokenizer(letters)
const messages = [{ role: 'user', content: 'Hi' }]

async function render(source, variables = {}, tokenizer = plain, request = {}) {
  return (await templateOf(tokenizer as never, source))!.render({ messages, variables, ...request }).text
}

afterEach(() => void vi.useRealTimers())

test.runIf(has.shared)('every reference render matches, with its generation spans', async () => {
  vi.useFakeTimers({ now: new Date(2026, 0, 2, 3, 4, 5), toFake: ['Date'] })
  const cases = vectors('chat-renders')
  expect(cases).toHaveLength(205)
  for (const { template, expected, tools, ...request } of cases) {
    const compiled = (await templateOf(plain as never, `${DATA}/${template}`))!
    const variables = { bos_token: '<s>', eos_token: '</s>' }
    const attempt = () => compiled.render({ ...request, tools: tools ?? undefined, variables })
    if (expected.error) expect(attempt).toThrow('not JSON serializable')
    else {
      const { text, generation } = attempt()
      const spans = generation.map((span) => span.map((at) => Array.from(text.slice(0, at)).length))
      expect({ template, text, spans }).toEqual({
        template,
        text: expected.text,
        spans: expected.generationSpans ?? [],
      })
    }
  }
})

const DATA_SET = { d: { b: [1, 2.5, null, true], a: "it's \u00E9\n", items: 1 }, s: ' a😀b  c\u0085', n: null }
const SNIPPETS = [
  '{{ d }} {{ n }} {{ true }} {{ (1, "a") }} {{ 4 / 2 }} {{ 7 // 2 }} {{ -7 % 3 }} {{ 1.0 }} {{ 0.00001 }} {{ nope }}',
  '{{ d | tojson }} {{ d | tojson(indent=2, sort_keys=true) }} {{ s | tojson(ensure_ascii=true) }} {{ {} | tojson }}',
  '{{ d | tojson(separators=(",", ":")) }} {{ {1: "a", 0: "b"} | tojson }} {{ {1: "a"}[1] }}',
  '{{ s | length }} {{ s[2] }} {{ s[::-1] }} {{ s[1:-2] }} {{ s.split() }} [{{ s | trim }}] {{ s.find("b") }}',
  '{{ s.split(" ", 1) }} {{ s.rsplit(" ", 1) }} {{ s.split(None, 1) }} {{ s.replace(" ", "$&", 2) }} {{ s.title() }}',
  '{{ s.strip(" a") }} {{ s.startswith((" ", "x")) }} {{ "-".join(["a", "b"]) }} {{ "{}{x}".format(1, x=2) }}',
  '{{ d["items"] }} {{ d.items() | list | length }} {{ d.get("z") }} {{ d.get("z", 3) }} {{ d | dictsort | first }}',
  '{{ d.b | select | list }} {{ d.b | reject("none") | map("string") | join("/") }} {{ [3, 1, 3] | unique | sort }}',
  '{{ messages | selectattr("role", "equalto", "user") | map(attribute="content") | list }} {{ [1, 2] | sum }}',
  '{{ n | default("x") }} {{ n | default("x", true) }} {{ "3" | int + 1 }} {{ 2.5 | round }} {{ "a\nb" | indent(2) }}',
  '{{ [] or "e" }} {{ {} and 1 }} {{ 1 == 1.0 }} {{ "a" in d }} {{ "x" ~ 1 ~ n }} {{ "%s=%d" % ("a", 1) }} {{ "-" * 3 }}',
  '{% set x = 1 %}{% for i in range(3) if i %}{{ x }}{% set x = 5 %}{{ loop.index }}{{ loop.last }}{% endfor %}{{ x }}',
  '{% set ns = namespace(t=0) %}{% for a, b in [(1, 2), (3, 4)] %}{% set ns.t = ns.t + a * b %}{% endfor %}{{ ns.t }}',
  '{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{{ i }}{% endfor %}',
  '{% macro m(a, b=2) %}{{ a }}{{ b }}{{ caller() if caller }}{% endmacro %}{{ m(1) }}{% call m(b=3, a=0) %}c{% endcall %}',
  '{% set t %} a {% endset %}{% filter upper %}{{ t }}{% endfilter %}{% for x in [] %}{% else %}none{% endfor %}',
  'a\r\n  {% if true %}\r\n  b\r\n  {% endif %}\r\n  {# c #}\n{{- "%}\n  {% \\d" }}\n',
  '{{ s.constructor }}|{{ d.__proto__ }}|{{ d["constructor"] }}|{{ d.b.length }}|{{ process }}|{{ toString }}',
  '{{ n is sameas none }} {{ false is not sameas(false) }} {{ 6 is divisibleby d["items"] and 1 }} {{ 1 is in d.b }}',
  '{{ 2 is in [1, 2] }} {{ s | length is gt 3 }} {{ "y" if 1 is eq(1) else "n" }} {{ not d.b[3] is sameas true }}',
  '{{ "y" if [] | select else "n" }} {{ 1 in d.b | select }} {{ d.b | select is sequence }} {{ (d.b | select)[0] }}',
  '{{ d.b | select | length }}',
  '{{ d.b | map("string") | tojson }}',
  '{{ nope.x }}',
  '{{ "a" + n }}',
  '{{ "a" in n }}',
  '{{ d.b.append(1) }}',
  '{% set d.a = 1 %}',
  '{{ s | items | list }}',
]

test.runIf(has.slow)('the language behaves as it does under transformers', async () => {
  const expected = await python(
    `from transformers.utils.chat_template_utils import _compile_jinja_template as make
result = []
for source in data['sources']:
    try: result.append(make(source).render(**data['variables']))
    except Exception: result.append(None)`,
    { sources: SNIPPETS, variables: { ...DATA_SET, messages } },
  )
  expect(expected.filter((text) => text === null)).toHaveLength(8)
  expect(await Promise.all(SNIPPETS.map((source) => render(source, DATA_SET).catch(() => null)))).toEqual(expected)
})

test('a template reaches no prototype, global or function of ours', async () => {
  expect(await render('{{ messages.constructor }}{{ "".__proto__ }}{{ range.call }}{{ globalThis }}')).toBe('')
  expect(await failure(render('{{ f() }}', { f: () => 1 }))).toBe("'f' is not callable")
})

test.each([
  ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'more than 200 deep'],
  ['{{ range(10 ** 9) }}', 'range of more than 100,000'],
  ['{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}', '5,000,000 steps'],
  ['{{ "x" * 10 ** 10 }}', '50,000,000 characters'],
  ['{% set n = namespace(s="x") %}{% for i in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}', 'characters'],
  ['{% set n = namespace(s=[1]) %}{% for i in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}', '1,000,000 items'],
])('a runaway template is stopped: %s', async (source, why) => {
  expect(await failure(render(source))).toContain(why)
})

test('a turn of a loop is one step and a macro call eight, so a million turns fit and a million calls do not', async () => {
  const million = (body) =>
    `{% macro m() %}{% endmacro %}{% for a in range(1000) %}{% for b in range(1000) %}${body}{% endfor %}{% endfor %}done`
  expect(await render(million(''))).toBe('done')
  expect(await failure(render(million('{% set x = m() %}')))).toContain('5,000,000 steps')
})

test("raise_exception gives the template's own words", async () => {
  await expect(render('{{ raise_exception("No " ~ 1) }}')).rejects.toMatchObject({ message: 'No 1', raised: true })
  await expect(render('{{ a.b }}')).rejects.toMatchObject({ message: "'a' is undefined", raised: false })
})

test('a template that does not parse is unreadable input', async () => {
  expect(await failure(render(fileWith('t.jinja', '{% if x %}')))).toMatch(
    /^<tmp>\/t.jinja: This chat template is not Jinja.*\n {2}It ends inside a block/,
  )
})

test('templates are chosen by name, by tools, and by the option of loadTokenizer', async () => {
  const folder = editedTokenizer((_, config) => {
    config.image_token = '<image>'
    config.chat_template = ['default', 'tool_use', 'rag'].map((name) => ({
      name,
      template: `${name}{{ image_token }}`,
    }))
  })
  const tokenizer = await loadTokenizer(folder)
  expect(await render(undefined, {}, tokenizer)).toBe('default<image>')
  expect(await render(undefined, {}, tokenizer, { tools: [{}] })).toBe('tool_use<image>')
  expect(await render(undefined, {}, tokenizer, { tools: [] })).toBe('default<image>')
  expect(await render('rag', { image_token: '!' }, tokenizer, { tools: [] })).toBe('rag!')
  expect(await render(undefined, {}, await loadTokenizer(tokenizer, { chatTemplate: 'rag' }))).toBe('rag<image>')
  expect(await failure(loadTokenizer(tokenizer, { chatTemplate: 'chat' }))).toContain('are default, tool_use, rag.')
  expect(await failure(loadTokenizer(`${SAMPLE}/uncased`, { chatTemplate: 'no.jinja' }))).toContain('does not exist')
  expect(await render(undefined, {}, await loadTokenizer({ ...letters, chat_template: '{{ 1 }}' } as never))).toBe('1')
  expect(await templateOf(plain as never)).toBeUndefined()
})
