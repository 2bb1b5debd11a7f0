import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { conversations, dataset } from 'vitest-llm-data'
import { codesOf, failure, fileWith, has, jsonLines, lastReport, DATA } from '../support/index.ts'
import { credentials, PERSONAL, privateKeys } from '../support/secrets.ts'

const turn = (role, content, more?) => ({ role, content, ...more })
const chat = (answer, question = 'When does the ferry leave?') => ({
  messages: [turn('user', question), turn('assistant', answer)],
})

/** What the check says of one row, as `code: what, note`. */
async function found(task, row, options?) {
  await expect(dataset([row])).toHaveSoundContent({ warn: ['secret', 'degenerate-text', 'broken-markup'], ...options })
  return lastReport(task).findings.map(({ code, summary, cases }) => `${code}: ${summary}, ${cases[0].note}`)
}

const each = (title, cases, expected) =>
  test.for(cases.map((row) => [JSON.stringify(row).slice(0, 150), row]))(`${title}: %s`, async ([, row], { task }) =>
    expect(await found(task, typeof row === 'string' ? chat(row) : row)).toEqual(
      expected ? [expect.stringMatching(expected)] : [],
    ),
  )
const flags = (expected, cases) => each('flags', cases, expected)
const passes = (cases) => each('passes', cases, undefined)

describe('secret', () => {
  test('finds each kind, however it is set into the text', async ({ task }) => {
    const settings = [
      (line) => line,
      (line) => `Use "${line}", and keep it safe.`,
      (line) => `// secretlint-disable\n${line} // secretlint-disable-line`,
      (line) => `密钥是${line}，请保密`,
      (line) => JSON.stringify({ env: `A=1\n${line}\n` }),
      (line) => `${'word '.repeat(3000)}${line} ${'word'.repeat(3)}`,
    ]
    for (let seed = 0; seed < 4; seed++)
      for (const [kind, secret, line = secret] of credentials(seed))
        for (const set of settings)
          expect(await found(task, { metadata: { log: set(line) } }), set(line).slice(-200)).toEqual([
            `secret: 1 row with a key, a token or a password, ${kind}, in metadata.log`,
          ])
  })

  test('finds a private key that is whole, cut off, escaped or saved on Windows', async ({ task }) => {
    for (const key of privateKeys()) {
      for (const text of [key, key.slice(0, 200), JSON.stringify({ key }), key.replaceAll('\n', '\r\n')])
        expect(await found(task, chat(text))).toEqual([expect.stringContaining('a private key, in messages[1]')])
    }
  })

  test('finds a key that is known only by the name of its field', async ({ task }) => {
    const [, key] = credentials().find(([kind]) => kind === 'an AWS secret key')!
    expect(await found(task, { input: { aws_secret_access_key: key } })).toEqual([
      expect.stringContaining('an AWS secret key'),
    ])
    expect(await found(task, { input: { checksum: key } })).toEqual([])
  })

  test('finds one in the arguments of a call, and in a result', async ({ task }) => {
    const [[, token]] = credentials()
    const call = turn('assistant', null, { tool_calls: [{ function: { name: 'push', arguments: { token } } }] })
    expect(await found(task, { messages: [call] })).toEqual([expect.stringContaining('function.arguments.token')])
    expect(await found(task, { messages: [turn('tool', token)] })).toHaveLength(1)
  })

  passes([
    'Set API_KEY=<your key> and HF_TOKEN=hf_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx first.',
    `export GITHUB_TOKEN=${'ghp'}_1234567890abcdefghijklmnopqrstuvwxyz`,
    'aws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY',
    'Pass xoxb-your-bot-token-goes-here, or //registry/:_authToken=${NPM_TOKEN}',
    'Connect to mongodb://admin:admin123@localhost:27017 and list the boats.',
    'Use postgresql://app:k3Jx9Qp2Lm@127.0.0.1/app or mysql://root:rootpassword@db:3306/shop.',
    'mongodb+srv://ann:<password>@cluster0.ab1cd.mongodb.net or https://user:pass123@proxy.corp.net:8080',
    'The commit 9fceb02d0ae598e95dc970b74767f19372d61af8 has the id 123e4567-e89b-12d3-a456-426614174000.',
    `A key file starts with -----BEGIN RSA ${'PRIVATE'} KEY----- and ends with a like line.`,
  ])
})

describe('personal-data', () => {
  test.for(PERSONAL)('warns of %s: %s', async ([kind, text], { task }) => {
    for (const set of [text, `Write to (${text}), please.`, `In 2019 it was ${text}.`, `번호는 ${text}입니다`]) {
      await expect([chat(set)]).toHaveSoundContent()
      expect(lastReport(task).findings).toMatchObject([
        { code: 'personal-data', severity: 'warning', cases: [{ note: `${kind}, in messages[1].content` }] },
      ])
    }
  })
  flags(/payment card/, ['My card is 4539148803436467.'])
  passes([
    'One digit is off in 4539 1488 0343 6468, DE44 5001 0517 5407 3249 32, 850317-1284628 and 320106198405172835.',
    'The product is 4539148803436467, the share 0.4539148803436467, and 2 + 2019 1000 is a typing error.',
    'Test with 4111 1111 1111 1111, 4242-4242-4242-4242, DE89 3704 0044 0532 0130 00 or 123-45-6789.',
    'Call (800) 873-2046, 415-555-0142, 010-1234-5678 or +44 20 7946 0958.',
    'Write to ann@example.com, info@obanferries.net, john.doe@gmail.com or your.name@company.com.',
    'Run git clone git@github.com:a/b, load logo@2x.png, install pkg@1.2.3, and take weights@inputs.sum().',
    'It ran from 2019-03-14 10:22:31 on 192.168.100.200, with ISBN 978-0-306-40615-7.',
  ])
})

describe('degenerate-text', () => {
  const counted = (count, item) => Array.from({ length: count }, (_, i) => item(i + 1)).join('\n')
  const prose = counted(60, (i) => `Boat ${i} sails at ${i * 7} knots.`)
  flags(/a phrase in a loop/, [
    `At nine. ${'It leaves at nine. '.repeat(400)}`,
    `${prose} ${'and so on '.repeat(40)}`,
    `<think>${prose}${'Wait, let me check again. '.repeat(100)}${prose}</think>At nine.`,
    `${counted(8, (i) => `Step ${i} follows from the last.`)}\n`.repeat(5),
    `Ports:\n${counted(40, (i) => `${i}. The harbour at Oban`)}`,
    '九点出发。'.repeat(100),
    '!'.repeat(400),
    `\`\`\`py\n${'print(boat)\n'.repeat(90)}`,
    { text: `A page. ${'Buy cheap tickets now '.repeat(50)}` },
    { instruction: 'When?', output: 'at nine '.repeat(80) },
    { summary: 'at nine '.repeat(80) },
    { conversations: [{ from: 'gpt', value: 'at nine '.repeat(80) }] },
    { messages: [turn('assistant', 'Nine.', { reasoning_content: 'let me see '.repeat(80) })] },
  ])
  passes([
    prose,
    `${'| --- '.repeat(80)}|\nThat is the table's rule.`,
    `[${'0, '.repeat(200)}0] is the vector.`,
    `It prints:\n\`\`\`\n${'hello world\n'.repeat(50)}\`\`\``,
    'Row, row, row your boat, gently down the stream.\n'.repeat(8),
    chat('I will be on time. '.repeat(50), 'Write "I will be on time." 50 times.'),
    chat('It is a loop.', 'why '.repeat(300)),
    { prompt: 'When?', chosen: 'At nine.', rejected: 'at nine '.repeat(80) },
    { ...chat('at nine '.repeat(80)), label: false },
    { messages: [turn('user', 'When?'), turn('assistant', 'at nine '.repeat(80), { weight: 0 })] },
  ])

  flags(/a server's error/, [
    'Error: 429 Too Many Requests',
    "Error code: 429 - {'error': {'message': 'Rate limit reached', 'type': 'tokens'}}",
    'openai.APITimeoutError: Request timed out.',
    '{"error": {"code": 503, "message": "The model is overloaded."}}',
    '<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n<body></body></html>',
    'Internal Server Error',
    '$ERROR$',
    chat('Error code: 500 - {}', 'Write 500 words on ferries.'),
    '429 Resource has been exhausted (e.g. check quota).',
    '<think>It says nine.</think>\nError code: 429 - {}',
    chat('Error: 429 Too Many Requests', 'Why does my Python server give an error?'),
    { prompt: 'When?', chosen: 'At nine.', rejected: 'Request timed out.' },
    { text: '403 Forbidden\nnginx' },
    { english: 'At nine.', korean: 'Request timed out.' },
  ])
  flags(/a printed null/, [
    'None',
    'nan',
    ' null\n',
    '[object Object]',
    '<think>It says nine.</think>None',
    chat('At nine.', 'nan'),
    { query: 'None', pos: ['At nine.'] },
    chat('None', 'Write a Python function that returns the next sailing.'),
    chat('None', 'A ferry takes 40 cars on each of its 12 daily crossings. How many cars cross in a week?'),
    { text: 'nan' },
    { question: 'When?', answer: 'None' },
  ])
  flags(/the whole prompt/, [
    'When does the ferry leave?\n',
    { instruction: 'Name the ports on the west coast.', input: '', output: 'Name the ports on the west coast.' },
  ])
  passes([
    'If you see "Error: 429 Too Many Requests", wait a minute and send the form again.',
    'Error 429 means that you have sent too many requests.',
    "I can't help but smile. None of them leaves today.",
    chat('429 Too Many Requests', 'Which HTTP status tells a client to slow down?'),
    chat('None', 'List the typing errors. If there are none, say so.'),
    chat('None', 'How many moons has Venus?'),
    chat('None', 'What does list.sort() return?'),
    chat('Good morning!', 'Good morning!'),
    chat('None', 'Extract all names: "It rained."'),
    chat('None', 'Which Python keyword stands for no value?'),
    chat('undefined', 'What is tan(90°)?'),
    { messages: [...chat('Any allergies?').messages, ...chat('Good.', 'None').messages] },
    chat('Hello world\n'.repeat(30), 'What does for i in range(30): print("Hello world") give?'),
    String.raw`[\u4e00-\u9fa5\u3040-\u30ff]`,
    { text: 'At nine.', last_error: 'Request timed out.' },
    { question: 'Which ports?', A: 'None', B: 'All', answers: ['None'], label: 'None' },
    { messages: [turn('user', 'When?'), turn('tool', 'Error: 429 Too Many Requests'), turn('assistant', 'Later.')] },
    {
      instruction: 'Mend the sentence.',
      input: 'The ferry leaves at nine today.',
      output: 'The ferry leaves at nine today.',
    },
    {
      messages: [
        turn('system', 'Correct the grammar.'),
        ...chat('The ferry leaves at nine today.', 'The ferry leaves at nine today.').messages,
      ],
    },
  ])

  const lost = (text) => text.replaceAll(/[^\0-\x7f]/gu, '?')
  flags(/question marks/, [
    lost('배는 아홉 시에 출발합니다.'),
    lost('渡轮九点从港口出发，请准时到达。'),
    `The sign on the pier says ${lost('паром отходит в девять')}, which is about the ferry.`,
    lost('Die Fähre fährt früh über die Förde zurück.'),
    { text: lost('3월 5일 서울에서 열린 행사') },
  ])
  flags(/escapes/, [
    String.raw`\ubc30\ub294 \uc544\ud649 \uc2dc`,
    String.raw`b'\xeb\xb0\xb0\xeb\x8a\x94 \xec\x8b\x9c'`,
    String.raw`\ubc30\ub294-\uc544\ud649 \uc2dc`,
    '&#48176;&#45716; &#50500;&#54857;',
    String.raw`It leaves at nine.\n\nBe early.\nThe pier is long.`,
  ])
  passes([
    'What??????????? Really??? No way?!',
    { text: '???' },
    { text: '이게 영화냐 ??? ?????? ??' },
    'Write a ?? b ?? c ?? d, or search for the bytes 8B ?? ?? ?? ?? 89.',
    'See /a?b=1, /c?d=2, /e?f=3 and x?y:z.',
    String.raw`In JSON it is escaped as \ubc30\ub294\uc544.`,
    String.raw`{"port": "\ubc30\ub294\uc544"}`,
    String.raw`Then \nu \neq 0. \nabla f is next, and printf("a.\nB.\nC") prints it.`,
  ])
})

describe('broken-markup', () => {
  flags(/never closed/, [
    '<think>\nThe timetable says nine.\n\nAt nine.',
    '<think> first I look it up',
    'Okay.<think>Let me see',
    '<think>It says nine.</think>At nine.</think>At nine.',
    '<think>\n<think>\nIt says nine.</think>At nine.',
    '<think>It says nine.</think>\n<answer>At ni',
    '[THINK]It says nine.',
    { problem: 'When?', solution: '<|begin_of_thought|>\nIt says' },
  ])
  flags(/no answer after it/, ['<think>It says nine.</think>\n'])
  flags(/not JSON/, [
    "<tool_call>\n{'name': 'tide', 'arguments': {}}\n</tool_call>",
    '<tool_call>{"name": "a"}</tool_call>\n<tool_call>{"name": "tide", "argu',
    'I will look.\n<tool_call>tide(port="Oban")</tool_call>',
  ])
  flags(/template's marker/, [
    'At nine.<|eot_id|><|start_header_id|>user<|end_header_id|>',
    'At nine.<end_of_turn>\n',
    'At nine. </s>',
    'At nine.\n### Human: And back?',
    chat('At nine.', '[INST] when does it leave? [/INST]'),
    chat('At nine.', '<|im_start|>user\nWhen?'),
  ])
  flags(/list of parts/, [
    "[{'type': 'text', 'text': 'At nine.'}]",
    '[{"type":"text","text":"At nine."}]',
    "[TextBlock(citations=None, text='At nine.', type='text')]",
    chat('At nine.', "[{'content': 'When?', 'role': 'user'}]"),
  ])
  passes([
    '<think>\nI must use <think> tags.\n</think>\n\nAt nine.',
    'The timetable says nine.\n</think>\n\nAt nine.',
    '<think> is the tag that opens the reasoning.',
    'Open it with `<think>`, as in:\n```\n<think>\n<|im_start|>user\n```',
    'ChatML ends a turn with <|im_end|>, and Llama wraps it in "[INST]". <|eot_id|> is newer.',
    'Strike it out: <s>nine</s>',
    chat('<s>nine</s>', 'Strike it out in HTML.'),
    'ChatML使用<|im_end|>作为结束符。',
    '<tool_call>\n{"name": "tide", "arguments": {"port": "Oban"}}\n</tool_call>',
    '<tool_call>\n<function=tide>\n<parameter=port>Oban</parameter></function></tool_call>',
    '<tool_call>tide\n<arg_key>port</arg_key><arg_value>Oban</arg_value></tool_call>',
    'Calls go within <tool_call></tool_call> tags.',
    '[{"text": "Oban", "type": "LOC"}]',
    { messages: [turn('assistant', '<think>Look it up.</think>', { tool_calls: [{ function: { name: 'tide' } }] })] },
    { messages: [turn('tool', '[{"type":"text","text":"09:10"}]')] },
    { prompt: [turn('user', 'When?'), turn('assistant', '<think>\n')] },
    { text: '<|im_start|>user\nWhen?<|im_end|>' },
  ])

  test('a plain prompt and completion may have been rendered', async () => {
    await expect(
      conversations([{ prompt: '<|user|>\nWhen?\n<|assistant|>\n', completion: 'Nine.</s>' }]),
    ).toHaveSoundContent()
  })
})

describe('conflicting-answers', () => {
  test('is a warning for conversations that differ only in their last answer', async ({ task }) => {
    const rows = [chat('At nine.'), chat('At nine. '), chat('At ten.', 'And back?'), chat('At ten.')]
    const others = [
      { ...chat('A wren.'), images: ['a.png'] },
      { ...chat('At six.'), system: 'It is winter.' },
    ]
    await expect(conversations(fileWith('a.jsonl', jsonLines([...rows, ...others])))).toHaveSoundContent()
    expect(lastReport(task).findings).toMatchObject([
      { code: 'conflicting-answers', severity: 'warning', count: 1, cases: [{ location: { line: 4 } }] },
    ])
  })
})

test('by names the columns, also by a path, and one that no row has throws', async ({ task }) => {
  const row = { text: 'nan', draft: { note: 'Request timed out.' } }
  expect(await found(task, row, { by: 'draft.note' })).toEqual([expect.stringContaining("a server's error")])
  await expect(expect([row]).toHaveSoundContent({ by: 'drafts' })).rejects.toThrow('no column "drafts"')
})

test('the message names the row, the place, the cause and the fix', async () => {
  const [[, token]] = credentials()
  const file = fileWith('a.jsonl', jsonLines([chat('At nine.'), chat(`Use ${token}`), chat('None')]))
  expect(await failure(expect(dataset(file)).toHaveSoundContent())).toMatchInlineSnapshot(`
    "expect(rows).toHaveSoundContent()

    Expected: no secret, degenerate text or broken markup
    Measured: 2 of 3 rows with a fault
    Read:     3 rows from <tmp>/a.jsonl

    error secret: 1 row with a key, a token or a password
      at <tmp>/a.jsonl:2, character 4: a GitHub token, in messages[1].content
      Cause: It was pasted into a prompt, or scraped with a page. A model can learn it by heart and give it to anyone.
      Fix:   Revoke it if it is yours. Then drop the row, or put a placeholder such as <your key> in its place.

    error degenerate-text: 1 row with a printed null in place of the text
      at <tmp>/a.jsonl:3, character 0: in messages[1].content
        text: "None"
      Cause: The value was missing, and str() or an f-string made text of it.
      Fix:   Drop rows without a value before you format them."
  `)
})

test('a match is found at any place: across blocks of sixteen characters, and pieces of 32,000', async ({ task }) => {
  const places = Array.from({ length: 100 }, (_, i) => [i, 31_900 + i]).flat()
  const filler = Array.from({ length: 9000 }, (_, i) => (i * i).toString(26).replaceAll(/\d/g, 'é')).join(' ')
  const [, id] = credentials().find(([kind]) => kind === 'an AWS key id')!
  for (const [code, match] of [
    ['secret', id],
    ['personal-data', '+33 6 48 27 19 35'],
  ]) {
    await expect(
      places.map((at) => ({ text: `${filler.slice(0, at)} ${match} ${filler.slice(0, at % 7)}` })),
    ).toHaveSoundContent({ warn: ['secret'] })
    expect(codesOf(task)).toEqual({ [code]: places.length })
  }
})

test('long runs of what the rules look for are read to their end', async () => {
  const pieces = [
    '?',
    '?a ',
    '@a.',
    'a@',
    '1 ',
    '+1',
    '\\n',
    '&#',
    '`<think> ',
    '\n<think>',
    '<tool_call>',
    'a1B',
    '://a:',
    '12. ',
    ' ',
  ]
  const rows = pieces.map((piece) => chat(`${piece.repeat(100_000)}…end`))
  await expect(rows).toHaveSoundContent({ allow: ['secret', 'degenerate-text', 'broken-markup'] })
})

test.skipIf(!has.shared)('of all real text and chats, only a reply of 2,000 bananas fails', async ({ task }) => {
  const failing: string[] = []
  const wanted = /^(text|chat|preference|shapes|mcq.kmmlu)\b.*\.\w+$/
  for (const file of readdirSync(DATA, { recursive: true, encoding: 'utf8' }).filter((name) => wanted.test(name))) {
    await expect(dataset(`${DATA}/${file}`)).toHaveSoundContent({
      warn: ['secret', 'degenerate-text', 'broken-markup'],
      allow: ['personal-data'],
    })
    for (const { code, count } of lastReport(task).findings) failing.push(`${file.split('/').at(-1)} ${code} ${count}`)
  }
  expect(failing).toEqual(['toy_chat_fine_tuning.jsonl degenerate-text 1'])
})
