import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { dataset, loadTokenizer } from 'vitest-llm-data'
import { codesOf, DATA, failure, folderWith, has, lastReport, SAMPLE } from '../support/index.ts'

const load = (eos, ...more) =>
  loadTokenizer(`${SAMPLE}/tokenizer`, { addTokens: ['<s>', eos, ...more], bos: '<s>', eos })
const tokenizer = await load('<|im_end|>', '<|other|>')

const turns = (body = '{{ m.content }}', close = '<|im_end|>\n') =>
  `{% for m in messages %}<|im_start|>{{ m.role }}\n${body}${close}{% endfor %}`
const OPEN = '<|im_start|>assistant\n'
const PROMPT = `{% if add_generation_prompt %}${OPEN}{% endif %}`
const CHATML = turns() + PROMPT
const say = (...texts) => texts.map((content, i) => ({ role: i % 2 ? 'assistant' : 'user', content }))
const rows = [
  { messages: say(' Hi\n', 'Hello. ') },
  { messages: [{ role: 'system', content: 'Be brief.' }, ...say('a', 'b', 'a', 'b')] },
]

/** The findings, whatever the verdict. */
async function findings(task, options, subject = tokenizer) {
  const before = task.meta.llmData?.length ?? 0
  await expect(subject)
    .toHaveSoundChatTemplate(options)
    .catch((error) => (task.meta.llmData?.length > before ? undefined : Promise.reject(error)))
  return lastReport(task).findings
}
const brief = (found) => found.map(({ severity, code, count }) => `${severity[0]} ${code} ${count}`)
const errors = (found) => brief(found).filter((line) => line.startsWith('e '))

describe('on conversations', () => {
  test.for([
    ['a newline after the marker', CHATML],
    ['trimmed whitespace', turns('{{ m.content | trim }}') + PROMPT],
    ['text as JSON', turns('{{ m.content | tojson }}') + PROMPT],
    [
      'an EOS after the last marker',
      `${turns(undefined, '<|other|>\n')}{% if add_generation_prompt %}${OPEN}{% else %}{{ eos_token }}{% endif %}`,
    ],
    [
      'system text folded into a user turn',
      `{% for m in messages %}{% if m.role == 'user' %}[INST]{% if loop.index0 == 1 %}{{ messages[0].content }} {% endif %}{{ m.content }}[/INST]{% elif m.role == 'assistant' %}{{ m.content }}{{ eos_token }}{% endif %}{% endfor %}`,
    ],
  ])('is quiet on %s', ([, template]) =>
    expect(tokenizer).toHaveSoundChatTemplate({ template, on: rows, strict: true }),
  )

  test.for([
    ['none', turns()],
    ['only the marker', `${turns()}{% if add_generation_prompt %}<|im_start|>{% endif %}`],
  ])("a generation prompt that is %s lacks the answer's header", async ([, template], { task }) => {
    expect(brief(await findings(task, { template, on: rows }))).toEqual(['e generation-prompt-missing 2'])
    expect(errors(await findings(task, { template }))).toEqual([expect.stringContaining('generation-prompt-missing')])
  })

  test('reasoning may be stripped from earlier answers, but not from the last', async ({ task }) => {
    const on = [{ messages: say('a', '<think>Why?</think>b', 'c', '<think>Hm.</think>d') }]
    const stripped = "m.content.split('</think>')[-1]"
    const earlier = turns(`{{ m.content if loop.last else ${stripped} }}`) + PROMPT
    expect(errors(await findings(task, { template: earlier, on }))).toEqual([])
    expect(errors(await findings(task, { template: turns(`{{ ${stripped} }}`) + PROMPT, on }))).toEqual([
      'e content-dropped 1',
    ])
  })

  test('a template that runs away is not tried on every row', async () => {
    const template = `{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}`
    const message = await failure(
      expect(tokenizer).not.toHaveSoundChatTemplate({ template, on: Array(500).fill(rows[0]) }),
    )
    expect(message).toContain('runs away again and again')
  })

  test('a dropped text is found though another message has the same', async ({ task }) => {
    const [found, ...rest] = await findings(task, {
      template: turns('{% if loop.index0 != 3 %}{{ m.content }}{% endif %}') + PROMPT,
      on: rows,
    })
    expect(found).toMatchObject({
      code: 'content-dropped',
      count: 1,
      cases: [{ location: { row: 1 }, note: 'messages[3]' }],
    })
    expect(rest).toEqual([])
  })

  test.for([
    ['the answer', say('a', 'One two three four.')],
    ['the answer after its reasoning', say('a', '<think>b</think>One two three four.')],
  ] as const)('words lost from the middle of %s are found', async ([, messages], { task }) => {
    const template = turns(`{{ m.content | replace('three ', '') }}`) + PROMPT
    expect(await findings(task, { template, on: [{ messages }] })).toMatchObject([
      { code: 'content-dropped', cases: [{ note: 'messages[1]', evidence: { lost: '"three four."' } }] },
    ])
  })

  test.for([
    'tojson(ensure_ascii=true)',
    'escape',
    'upper',
    `replace('\\n\\n', ' ')`,
    `replace('<image>', '<|other|>') | replace('/no_think', '')`,
  ])('no word is lost by %s', (filter) =>
    expect(tokenizer).toHaveSoundChatTemplate({
      template: turns(`{{ m.content | ${filter} }}`) + PROMPT,
      on: [{ messages: say('Is <image> "süß" & 𠮷?\n\nSay \\u00e9 /no_think now.', 'Ja.') }],
      strict: true,
    }),
  )

  test('a refused row has the words of the template, and the others are still checked', async ({ task }) => {
    const template = `{% if messages[0].role == 'user' %}{{ raise_exception('Start with a system message') }}{% endif %}${turns()}${OPEN}`
    const [refused] = await findings(task, { template, on: rows })
    expect(codesOf(task)).toEqual({ 'template-error': 1, 'generation-prompt-in-training-text': 1 })
    expect(refused.cases).toMatchObject([
      { location: { row: 0 }, evidence: { 'it says': expect.stringContaining('Start with a system') } },
    ])
  })

  test('a row that ends with a user is judged at its last answer', async ({ task }) => {
    const found = await findings(task, {
      template: CHATML,
      stopTokens: ['<|other|>'],
      on: [{ messages: say('a', 'b', 'c') }, { messages: say('a') }],
    })
    expect(found).toMatchObject([{ code: 'wrong-stop-token', count: 1, cases: [{ note: 'messages[1]' }] }])
    expect(lastReport(task).notes[1]).toContain('In 1 row no last answer was rendered')
  })

  test('a row that cannot be traced is reported', async ({ task }) => {
    const template = `{% if messages[0].content != 'a' %}{{ raise_exception('No') }}{% endif %}${CHATML}`
    expect(brief(await findings(task, { template, on: [{ messages: say('a', 'b') }] }))).toEqual(['e row-skipped 1'])
  })

  test('parts printed as a list are an error in rows, and a warning in probes', async ({ task }) => {
    const on = [{ messages: say([{ type: 'text', text: 'a' }], 'b') }]
    expect(brief(await findings(task, { template: CHATML, on }))).toEqual(['e content-dropped 1'])
    const probed = await findings(task, { template: CHATML })
    expect(errors(probed)).toEqual([])
    expect(probed.map(({ summary }) => summary)).toContainEqual(expect.stringContaining('printed as a list'))
  })

  test("variables reach the template, and a row's own win", async ({ task }) => {
    const on = [rows[0], { ...rows[0], variables: { close: '' } }, { ...rows[0], chat_template_kwargs: { close: '' } }]
    const found = await findings(task, {
      template: turns(undefined, '{{ close }}') + PROMPT,
      on,
      variables: { close: '<|im_end|>' },
    })
    expect(found).toMatchObject([{ code: 'wrong-stop-token', count: 2, cases: [{ location: { row: 1 } }, {}] }])
  })

  test('redact hides text and tokens', async () => {
    const message = await failure(
      expect(tokenizer).toHaveSoundChatTemplate({ template: turns('', ''), on: rows, redact: true }),
    )
    expect(message).toContain('system-message-dropped')
    expect(message).not.toMatch(/brief|im_end/)
  })
})

describe('stop tokens', () => {
  const folder = (generation) =>
    folderWith({
      'tokenizer.json': readFileSync(`${SAMPLE}/tokenizer/tokenizer.json`),
      'tokenizer_config.json': { eos_token: '<|endoftext|>', chat_template: turns(undefined, '<|pad|>') + PROMPT },
      'generation_config.json': generation,
    })

  test('come from generation_config.json and the EOS', async ({ task }) => {
    const [pad] = await tokenizer.encode('<|pad|>')
    for (const listed of [pad, [50, pad]])
      expect(await findings(task, { on: rows }, await loadTokenizer(folder({ eos_token_id: listed })))).toEqual([])
    expect(lastReport(task).notes[0]).toMatch(
      /"<\|pad\|>", \d+ "<\|endoftext\|>", from generation_config.json and the tokenizer's EOS/,
    )
    const unlisted = await loadTokenizer(folder({}))
    expect(brief(await findings(task, { on: rows }, unlisted))).toEqual(['e wrong-stop-token 2'])
    expect(await findings(task, { on: rows, stopTokens: ['<|endoftext|>', pad] }, unlisted)).toEqual([])
  })

  test('misuse throws', async () => {
    const fails = (options, subject = tokenizer) => failure(expect(subject).not.toHaveSoundChatTemplate(options))
    expect(await fails({})).toContain('has no chat template')
    expect(await fails({ template: CHATML, stopTokens: [] })).toContain('one or more tokens')
    expect(await fails({ template: CHATML, stopTokens: ['<|nothing|>'] })).toContain('is not one token')
    expect(await fails({ template: CHATML, stopTokens: [10 ** 7] })).toContain('not in the vocabulary')
    expect(await fails({ template: CHATML, on: [{ text: 'a' }] })).toContain('row 0: This row is not a conversation')
    expect(await fails({ template: CHATML, on: [] })).toContain('nothing to check')
    expect(await fails({}, await loadTokenizer(folder({ eos_token_id: 'two' })))).toContain('neither an id nor')
    expect(await fails({ template: CHATML }, await loadTokenizer({ encode: () => [1], decode: () => '' }))).toContain(
      'names no EOS',
    )
  })
})

describe.runIf(has.shared)('real templates', () => {
  const path = (name) => `${DATA}/templates/${name}.jinja`
  const toy = () => dataset(`${DATA}/chat/toy_chat_fine_tuning.jsonl`)
  const drone = () => dataset(`${DATA}/chat/drone_training.jsonl`).take(4)
  const planted = (from, to) => {
    const source = readFileSync(path('trl/qwen2_5'), 'utf8')
    expect(source).toContain(from)
    return source.replaceAll(from, to)
  }
  const TURN = `'\\n' + message.content + '<|im_end|>' + '\\n'`

  test('unchanged, Qwen 2.5 is quiet', async () => {
    const options = { template: path('trl/qwen2_5'), toolArguments: 'object', strict: true } as const
    for (const on of [toy(), drone()]) await expect(tokenizer).toHaveSoundChatTemplate({ ...options, on })
  })

  // The third row has no system message, the second has several turns, and the fourth has no user.
  test.for([
    ['e content-dropped 1', 5, 'messages[2]', TURN, TURN.replace('content', 'content[:500]')],
    ['e system-message-dropped 4', 1, 'messages[0]', `messages[0]['content']`, `''`],
    ['e generation-prompt-in-training-text 5', 1, 'messages[2]', 'if add_generation_prompt', 'if true'],
    ['e wrong-stop-token 5', 1, 'messages[2]', '<|im_end|>', '<|other|>'],
    [
      'w generation-prompt-mismatch 5',
      1,
      'before messages[2]',
      `'<|im_start|>assistant\\n'`,
      `'<|im_start|>assistant\\n<think>'`,
    ],
    [
      'w template-not-prefix-preserving 1',
      2,
      'up to messages[2]',
      TURN,
      TURN.replace('message.content', `('!' if loop.last and message.role == 'assistant' else '') + message.content`),
    ],
    [
      'e template-error 1',
      2,
      undefined,
      '{%- if add_generation_prompt %}',
      `{{ raise_exception('Long') if messages | length > 5 else '' }}{%- if add_generation_prompt %}`,
    ],
  ])('planted: %s', async ([expected, line, note, from, to], { task }) => {
    const found = await findings(task, { template: planted(from, to), on: toy() })
    expect(brief(found)[0]).toBe(expected)
    expect(found[0].cases[0].location.line).toBe(line)
    expect(found[0].cases[0].note).toBe(note)
  })

  test.for([
    ['system-message-dropped', `messages[0]['content']`, `''`],
    ['tool-calls-dropped', 'tool_call.arguments | tojson', `'{}'`],
    ['content-dropped', '{{- message.content }}', ''],
    ['generation-prompt-in-training-text', 'if add_generation_prompt', 'if true'],
    ['wrong-stop-token', '<|im_end|>', '<|other|>'],
  ])('the probes find a planted %s', async ([code, from, to], { task }) => {
    const found = await findings(task, { template: planted(from, to) })
    expect(errors(found).map((line) => line.split(' ')[1])).toEqual([code])
  })

  test("OpenAI's rows: the cause and the fix are named", async ({ task }) => {
    const first = async (name, more = {}) => (await findings(task, { template: path(name), on: drone(), ...more }))[0]
    expect(await first('trl/qwen2_5')).toMatchObject({ code: 'tool-arguments-double-encoded', count: 4 })
    const coder = await first('llama.cpp/Qwen3-Coder')
    expect(coder).toMatchObject({
      code: 'template-error',
      count: 4,
      fix: expect.stringContaining("toolArguments: 'object'"),
    })
    expect(await first('llama.cpp/Qwen3-Coder', { toolArguments: 'object' })).toBeUndefined()
    const distill = await first('llama.cpp/deepseek-ai-DeepSeek-R1-Distill-Qwen-32B')
    expect(distill).toMatchObject({ code: 'template-error', fix: expect.stringContaining('content') })
    expect(await first('llama.cpp/HuggingFaceTB-SmolLM3-3B')).toMatchObject({
      code: 'tool-calls-dropped',
      severity: 'error',
      count: 4,
    })
  })

  test('Qwen 3 strips earlier reasoning, and its training twin does not', async ({ task }) => {
    const on = [{ messages: say('a', '<think>\nb\n</think>\n\nc', 'd', '<think>\ne\n</think>\n\nf') }]
    const found = await findings(task, { template: path('trl/qwen3'), on })
    expect(brief(found)).toEqual(['w reasoning-dropped 1', 'w template-not-prefix-preserving 1'])
    expect(found[0].cases[0].note).toBe('messages[1]')
    expect(await findings(task, { template: path('trl/qwen3_training'), on })).toEqual([])
  })

  test('no closing marker is a warning', async ({ task }) => {
    expect(brief(await findings(task, { template: path('llama.cpp/GLM-4.6'), on: toy() }))).toEqual([
      'w wrong-stop-token 5',
    ])
  })

  test('of all templates, the probes fail only those that lose something', async ({ task }) => {
    const stopTokens = [
      '<|im_end|>',
      '<seed:eos>',
      '<｜end▁of▁sentence｜>',
      '<|end_of_text|>',
      '<|return|>',
      '<|user|>',
    ]
    const subject = await load('</s>', ...stopTokens)
    const failed = {}
    for (const file of readdirSync(`${DATA}/templates`, { recursive: true, encoding: 'utf8' })) {
      if (!file.endsWith('.jinja')) continue
      const found = errors(
        await findings(task, { template: `${DATA}/templates/${file}`, stopTokens: [...stopTokens, '</s>'] }, subject),
      )
      if (found.length > 0) failed[file.replace(/^.*[\\/]/, '')] = found
    }
    // As Jinja2 renders them: Granite declares tools and prints no call, and Nemo prints the system message only before a last user turn.
    expect(failed).toEqual({
      'ibm-granite-granite-3.3-2B-Instruct.jinja': ['e tool-calls-dropped 1'],
      'mistralai-Mistral-Nemo-Instruct-2407.jinja': ['e system-message-dropped 1'],
    })
  })
})

describe('reasoning in a field', () => {
  const reasoned = (fields) => [{ messages: [...say('Why?'), { role: 'assistant', content: 'Because.', ...fields }] }]
  const reading = (field) =>
    turns(`{% if m.${field} %}<think>{{ m.${field} }}</think>{% endif %}{{ m.content }}`) + PROMPT

  test.for(['reasoning_content', 'reasoning', 'thinking'])(
    '%s reaches a template that reads either usual name',
    async (field, { task }) => {
      for (const template of ['reasoning_content', 'thinking'].map(reading))
        expect(await findings(task, { on: reasoned({ [field]: 'Let me see.' }), template })).toEqual([])
    },
  )

  test.for([
    ['a name that transformers does not fill', reading('reasoning'), { thinking: 'Let me see.' }],
    [
      'an empty field that comes first',
      reading('reasoning_content'),
      { reasoning_content: '', thinking: 'Let me see.' },
    ],
  ] as const)('%s loses it, and the fix says so', async ([, template, fields], { task }) => {
    expect(await findings(task, { on: reasoned(fields), template })).toMatchObject([
      { code: 'reasoning-dropped', severity: 'error', summary: expect.stringContaining('the name of its field') },
    ])
  })

  test('losing it is an error only for a model that is meant to reason', async ({ task }) => {
    const [on, stripping] = [
      reasoned({ thinking: 'Let me see.' }),
      turns("{{ m.content.split('</think>')[-1] }}") + PROMPT,
    ]
    expect(brief(await findings(task, { on, template: stripping }))).toEqual(['e reasoning-dropped 1'])
    expect(brief(await findings(task, { on, template: stripping, variables: { enable_thinking: false } }))).toEqual([
      'w reasoning-dropped 1',
    ])
    expect(brief(await findings(task, { on, template: CHATML }))).toEqual(['w reasoning-dropped 1'])
  })
})

test('a null content is advised only where transformers would then print the call', async ({ task }) => {
  const calls = [{ type: 'function', function: { name: 'tide', arguments: { port: 'Oban' } } }]
  const on = [{ messages: [...say('When?'), { role: 'assistant', content: '', tool_calls: calls }] }]
  const fixUnder = async (test) =>
    (
      await findings(task, {
        on,
        template: turns(`{{ m.tool_calls | tojson if m.content is ${test} else m.content }}`),
      })
    )[0].fix
  expect(await fixUnder('undefined')).toContain('content: null')
  expect(await fixUnder('none')).not.toContain('content: null')
})

test('a template that takes only parts is probed with parts, and still fails on rows of plain text', async ({
  task,
}) => {
  const template = turns('{% for part in m.content %}{{ part.text }}{% endfor %}') + PROMPT
  expect(errors(await findings(task, { template }))).toEqual([])
  expect(errors(await findings(task, { template, on: rows }))).toContain('e content-dropped 2')
})
