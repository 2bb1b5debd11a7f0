import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { chatTemplate, loadTokenizer, tokenize } from 'vitest-llm-data'
import { bindFormat } from '../../dist/src/formats/example.js'
import { collect, DATA, failure, has, lastReport, python, SAMPLE, vectors } from '../support/index.ts'

const letters = await loadTokenizer({
  encode: (text) => Array.from(text as string, (each) => each.codePointAt(0)!),
  decode: (ids) => String.fromCodePoint(...ids),
})
const TURN = '<{{ m.role }}>\n{{ m.content }}<end>\n'
const PROMPT = '{% if add_generation_prompt %}<assistant>\n{% endif %}'
const template = `{% for m in messages %}${TURN}{% endfor %}${PROMPT}`
const TRL = `${DATA}/templates/trl`

const say = (...texts) => texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content }))
const spell = (ids) => String.fromCodePoint(...ids)
const trained = ({ ids, lossMask }) => spell(ids.filter((_, i) => lossMask[i]))
const partsOf = ({ ids, parts }) =>
  parts.map(({ name, start, end, untrained }) => `${name}${untrained ? '-' : ''} ${spell(ids.slice(start, end))}`)

async function made(rows, options = {}, tokenizer = letters) {
  const format = await bindFormat(chatTemplate({ template, ...options }) as never, tokenizer as never)
  const entries = rows.map((value) => ({ value, location: {} }))
  // As plain data, which is all that a format may make.
  return JSON.parse(JSON.stringify(await format.make(entries, {} as never)))
}

async function example(row, options = {}, tokenizer = letters) {
  return (await made([row], options, tokenizer))[0].example
}

test.each([
  ['a loop over the messages', template],
  ['a loop over their indexes', `{% for i in range(messages | length) %}{% set m = messages[i] %}${TURN}{% endfor %}`],
  [
    'such a loop that refuses a conversation without a last answer',
    `{% if messages[-1].role != 'assistant' %}{{ raise_exception('No answer.') }}{% endif %}{% for i in range(messages | length) %}{% set m = messages[i] %}${TURN}{% endfor %}`,
  ],
  [
    'a test that marks would upset',
    template.replace('<end>', '{{ "" if m.content.endswith(("r", "d", "t", "😀")) else "?" }}<end>'),
  ],
])('parts are exact where the texts look like markup, under %s', async (_, source) => {
  const messages = [{ role: 'system', content: 'user' }, ...say('user', 'end', '😀', 'assistant')]
  const result = await example({ messages }, { template: source })
  expect(partsOf(result).join()).toBe(
    'system user,prompt user,answer end,stop <end>,prompt 😀,answer assistant,stop <end>',
  )
  expect(result.parts[1].start).toBe('<system>\nuser<end>\n<user>\n'.length)
  expect(trained(result)).toBe('end<end>assistant<end>')
})

test('trainOn, a weight of 0 and a prompt choose the answers', async () => {
  const messages = say('a', 'b', 'c', 'd')
  const weighted = messages.with(3, { ...messages[3]!, weight: 0 } as never)
  const tags = `{% for m in messages %}<{{ m.role }}>\n{% if m.role == 'user' %}{{ m.content }}{% else %}{% generation %}{{ m.content }}<end>{% endgeneration %}{% endif %}{% endfor %}`
  for (const source of [template, tags]) {
    expect(trained(await example({ messages }, { template: source, trainOn: 'last' }))).toBe('d<end>')
    expect(trained(await example({ messages: weighted }, { template: source }))).toBe('b<end>')
    expect(trained(await example({ messages, promptMessages: 3 }, { template: source }))).toBe('d<end>')
  }
  expect(partsOf(await example({ messages: weighted })).slice(-2)).toEqual(['answer- d', 'stop- <end>'])
  expect(trained(await example({ messages }, { trainOn: 'completion' }))).toBe('d<end>\n')
  expect((await example({ messages }, { trainOn: 'all' })).lossMask).not.toContain(0)
})

test('generation tags are followed even where they leave out the stop token', async () => {
  const source = template.replace('{{ m.content }}', '{% generation %}{{ m.content }}{% endgeneration %}')
  const result = await example({ messages: say('a', 'b') }, { template: source })
  expect([trained(result), partsOf(result)]).toEqual(['ab', ['prompt a', 'answer b', 'stop <end>']])
})

test("a row's variables win over the format's", async () => {
  const options = { template: `{{ x }}{{ y }}${template}`, variables: { x: 1, y: 2 } }
  expect((await example({ messages: say('a', 'b'), variables: { y: 3 } }, options)).text).toMatch(/^13</)
})

test('maxLength records what each part lost', async () => {
  const row = { messages: say('abc', 'def') }
  const lost = async (options) => (await example(row, options)).parts.map((part) => part.lost)
  expect(await lost({ maxLength: 30 })).toEqual([undefined, 1, 5])
  expect(await lost({ maxLength: 28, truncate: 'left' })).toEqual([2, undefined, undefined])
  expect((await example(row, { maxLength: 30 })).cut).toEqual({ neededLength: 37 })
})

test('a pair has the same example with an explicit and an implicit prompt', async () => {
  const [question, good] = say('q', 'good')
  const bad = { role: 'assistant', content: 'bad' }
  const pair = await example({ prompt: [question], chosen: [good], rejected: [bad] })
  expect(pair.promptLength).toBe('<user>\nq<end>\n<assistant>\n'.length)
  expect([trained(pair.chosen), trained(pair.rejected)]).toEqual(['good<end>\n', 'bad<end>\n'])
  for (const prompt of [undefined, 'q'])
    expect(await example({ prompt, chosen: [question, good], rejected: [question, bad] })).toEqual(pair)
})

test('a refused row is skipped, with the fix that would make it render', async () => {
  const source = `{% for m in messages %}{{ raise_exception('No system!') if m.role == 'system' }}{{ '' + m.content }}{% for c in m.tool_calls %}{{ c.function.arguments | items }}{% endfor %}{% endfor %}`
  const calling = (content, args) => ({
    messages: [{ role: 'assistant', content, tool_calls: [{ function: { name: 'f', arguments: args } }] }],
  })
  const rows = [{ messages: [{ role: 'system' }] }, calling('', '{}'), calling(null, {}), calling(undefined, '{}')]
  const results = await made(rows, { template: source })
  expect(results[0]).toMatchObject({
    example: { ids: [], skipped: expect.any(String) },
    skip: { fault: { code: 'template-error' }, evidence: { template: 'No system!' } },
  })
  const fixes = results.map(({ skip }) => [/toolArguments/.test(skip.fault.fix), /content: ''/.test(skip.fault.fix)])
  expect(fixes.map(String)).toEqual(['false,false', 'true,false', 'false,true', 'true,true'])
  expect((await made([rows[1]], { template: source, toolArguments: 'object' }))[0].skip).toBeUndefined()
})

test('rows that are refused for one reason are one finding', async ({ task }) => {
  const rows = [null, 'a', null].map((content) => ({ messages: [{ role: 'assistant', content }] }))
  const format = chatTemplate({ template: `{% for m in messages %}{{ '' + m.content }}<end>{% endfor %}` })
  await expect(tokenize(rows, { tokenizer: letters, format })).not.toSurviveTruncation()
  expect(lastReport(task).findings).toMatchObject([
    { code: 'template-error', count: 2, fix: expect.stringContaining(`content: ''`) },
  ])
})

test('parsed arguments keep a large integer and a float, as json.loads does', async () => {
  const call = { function: { name: 'f', arguments: '{"id": 12345678901234567891, "n": 6e20}' } }
  const source = '{% for m in messages %}{{ m.tool_calls[0].function.arguments | tojson }}{% endfor %}'
  const row = { messages: [{ role: 'assistant', tool_calls: [call] }] }
  const { text } = await example(row, { template: source, toolArguments: 'object' })
  expect(text).toBe('{"id": 12345678901234567891, "n": 6e+20}')
})

test('a pair of messages with a missing side is rendered, for the checks to judge', async () => {
  const [question, answer] = say('q', 'a')
  const { chosen, rejected } = await example({ prompt: [question], chosen: [answer], rejected: '' })
  expect([trained(chosen), trained(rejected)]).toEqual([expect.stringContaining('a<end>'), ''])
})

test('misuse throws', async () => {
  const run = (rows, format) => failure(collect(tokenize(rows, { tokenizer: letters, format })))
  expect(await run([{ messages: say('a') }], chatTemplate())).toContain('has no chat template')
  expect(await run([{ text: 'a' }], chatTemplate({ template }))).toContain('needs a row with messages')
  expect(await failure(() => chatTemplate({ trainOn: 'user' as never }))).toContain('trainOn must be one of')
})

test('a token across the start of the answer is remarked on, unless it takes only whitespace', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const bare = await loadTokenizer({ encode: (text) => tokenizer.encode(text), decode: (ids) => tokenizer.decode(ids) })
  const header = (text) => `{% for m in messages %}{{ '${text}' if m.role == 'assistant' }}{{ m.content }}{% endfor %}`
  for (const each of [tokenizer, bare]) {
    const [merged] = await made([{ messages: say('', 'he') }], { template: header(' t') }, each)
    expect(merged.remarks).toMatchObject([
      { fault: { code: 'boundary-token-merge' }, position: 0, note: 'messages[1]' },
    ])
    const [quiet] = await made([{ messages: say('', 'the') }], { template: header('A: ') }, each)
    expect([quiet.remarks, quiet.example.lossMask.at(-1)]).toEqual([[], 1])
  }
})

function realRows() {
  const lines = readFileSync(`${DATA}/chat/tulu3-sft-sample.jsonl`, 'utf8').trimEnd().split('\n').slice(0, 12)
  const probes = vectors('chat-renders').filter((each) => each.template.endsWith('/qwen3.jinja'))
  return [...probes.filter((each) => !each.addGenerationPrompt), ...lines.map((line) => JSON.parse(line))].map(
    ({ messages, tools }) => ({ messages, tools }),
  )
}

test.runIf(has.shared)("answers found in TRL's plain templates are those that their twins mark", async () => {
  const twins = readdirSync(TRL).filter((name) => name.endsWith('_training.jinja'))
  expect(twins).toHaveLength(12)
  const rows = realRows().slice(0, 4)
  // Twins differ on purpose in earlier reasoning, in the end of the text, and in the whitespace or header they mark.
  const core = (text) =>
    text.replaceAll(/(<think>)?\s*(hm)?\s*<\/think>|<think>|<\|start\|>assistant|<\/s>|<\|user\|>$|\s/g, '')
  const variables = { eos_token: '</s>', bos_token: '' }
  for (const name of twins) {
    const source = readFileSync(`${TRL}/${name}`, 'utf8')
    const untagged = source.replaceAll(/(\{%-?\s*)(end)?generation/g, (_, open, end) => open + (end ? 'endif' : 'if 1'))
    const [marked, ...inferred] = await Promise.all(
      [source, `${TRL}/${name.replace('_training', '')}`, untagged].map(async (each) =>
        (await made(rows, { template: each, variables })).map(({ example }) => core(trained(example))),
      ),
    )
    expect(marked).not.toContain('')
    expect({ name, inferred }).toEqual({ name, inferred: [marked, marked] })
  }
})

test.runIf(has.slow)('ids and masks are those of transformers', { timeout: 60_000 }, async () => {
  const rows = realRows()
  const folders = ['smollm2', 'mistral-v0.1'].map((name) => `${DATA}/tokenizers/${name}`)
  const templates = ['qwen3', 'phi3', 'gptoss', 'glm4moe'].map((name) => `${TRL}/${name}_training.jinja`)
  const expected = await python(
    `from transformers import PreTrainedTokenizerFast
result = []
for folder in data['folders']:
    tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
    for path in data['templates']:
        source = open(path, encoding='utf8').read()
        outs = [tokenizer.apply_chat_template(row['messages'], tools=row.get('tools'), chat_template=source,
            return_dict=True, return_assistant_tokens_mask=True) for row in data['rows']]
        result.append([[out['input_ids'], out['assistant_masks']] for out in outs])`,
    { rows, folders, templates },
  )
  for (const folder of folders) {
    const tokenizer = await loadTokenizer(folder)
    for (const path of templates) {
      const ours = await collect(tokenize(rows, { tokenizer, format: chatTemplate({ template: path }) }))
      expect(ours.map(({ ids, lossMask }) => String([ids, lossMask]))).toEqual(expected.shift().map(String))
    }
  }
})

test.runIf(has.shared).each(['smollm2', 'mistral-v0.1'])('%s gives the same examples without offsets', async (name) => {
  const tokenizer = await loadTokenizer(`${DATA}/tokenizers/${name}`)
  const bare = await loadTokenizer({
    encode: (text, options?) => tokenizer.encode(text, options),
    decode: (ids) => tokenizer.decode(ids),
  })
  const options = { template: `${TRL}/qwen2_5.jinja`, addSpecialTokens: true }
  const rows = realRows().slice(0, 8)
  const results = await made(rows, options, tokenizer)
  expect(results.flatMap(({ remarks }) => remarks)).toEqual([])
  expect(await made(rows, options, bare)).toEqual(results)
})
