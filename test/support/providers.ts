// One exchange with a tool, written by hand in the form of each provider.
export interface Exchange {
  system: string
  question: string
  thought: string
  given: Record<string, unknown>
  result: string
  answer: string
}

export const EXCHANGE: Exchange = {
  system: 'Be brief.',
  question: 'High water at Oban?',
  thought: 'The tide table will say.',
  given: { port: 'Oban' },
  result: '{"time":"09:10"}',
  answer: 'At ten past nine.',
}

const about = { name: 'tide', description: 'Looks up high water.' }
const schema = (text = 'string', whole = 'integer', object = 'object') => ({
  type: object,
  properties: { port: { type: text }, days: { type: whole } },
  required: ['port'],
})
export const TIDE = { type: 'function', function: { ...about, parameters: schema() } }

const gemini = ({ system, question, thought, given, result, answer }: Exchange) => ({
  systemInstruction: { role: 'system', parts: [{ text: system }] },
  tools: [{ functionDeclarations: [{ ...about, parameters: schema('STRING', 'INTEGER', 'OBJECT') }] }],
  contents: [
    { role: 'user', parts: [{ text: question }] },
    { role: 'model', parts: [{ text: thought, thought: true }, { functionCall: { name: 'tide', args: given } }] },
    { role: 'user', parts: [{ functionResponse: { name: 'tide', response: JSON.parse(result) } }] },
    { role: 'model', parts: [{ text: answer }] },
  ],
})

export const PROVIDERS: Record<string, (exchange: Exchange) => Record<string, unknown>> = {
  Responses: ({ system, question, thought, given, result, answer }) => ({
    instructions: system,
    tools: [{ type: 'function', ...about, parameters: schema() }],
    input: [
      { role: 'user', content: [{ type: 'input_text', text: question }] },
      { type: 'reasoning', summary: [{ type: 'summary_text', text: thought }] },
      { type: 'function_call', call_id: 'c1', name: 'tide', arguments: JSON.stringify(given) },
      { type: 'function_call_output', call_id: 'c1', output: result },
    ],
    output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer, annotations: [] }] }],
  }),
  Anthropic: ({ system, question, thought, given, result, answer }) => ({
    system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
    tools: [{ ...about, input_schema: schema() }],
    messages: [
      { role: 'user', content: [{ type: 'text', text: question }] },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: thought, signature: 'c2ln' },
          { type: 'tool_use', id: 'c1', name: 'tide', input: given },
        ],
      },
      {
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: 'c1', content: [{ type: 'text', text: result }] }],
      },
      { role: 'assistant', content: [{ type: 'text', text: answer }] },
    ],
  }),
  Bedrock: ({ system, question, thought, given, result, answer }) => ({
    system: [{ text: system }, { cachePoint: { type: 'default' } }],
    toolConfig: { tools: [{ toolSpec: { ...about, inputSchema: { json: schema() } } }] },
    messages: [
      { role: 'user', content: [{ text: question }] },
      {
        role: 'assistant',
        content: [
          { reasoningContent: { reasoningText: { text: thought } } },
          { toolUse: { toolUseId: 'c1', name: 'tide', input: given } },
        ],
      },
      { role: 'user', content: [{ toolResult: { toolUseId: 'c1', content: [{ json: JSON.parse(result) }] } }] },
      { role: 'assistant', content: [{ text: answer }] },
    ],
  }),
  Gemini: gemini,
  'Gemini in snake case': (exchange) =>
    JSON.parse(
      JSON.stringify(gemini(exchange)).replace(
        /"(system|function)(Instruction|Declarations|Call|Response)":/g,
        (_, first, second) => `"${first}_${second.toLowerCase()}":`,
      ),
    ),
  'parts with a value': ({ system, question, thought, given, result, answer }) => ({
    tools: JSON.stringify([TIDE]),
    messages: [
      { role: 'system', content: [{ type: 'text', value: system }] },
      { role: 'user', content: [{ type: 'text', value: question }] },
      {
        role: 'assistant',
        content: [
          { type: 'reasoning', value: thought },
          { type: 'tool_call', value: JSON.stringify({ name: 'tide', arguments: given }) },
        ],
      },
      { role: 'tool', content: [{ type: 'text', value: result }] },
      { role: 'assistant', content: [{ type: 'text', value: answer }] },
    ],
  }),
}
