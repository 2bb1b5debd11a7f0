// Tools as each provider declares them, in the wrapping that templates expect.
import { isRecord } from '../../core/values.js'
import type { Row } from '../../io/columns.js'
import { unpack } from '../../io/text/cells.js'
import { withoutNullKeys } from '../messages.js'
import { pruneSchema } from '../stray-nulls.js'
import { fieldOf } from './blocks.js'
import { without } from './cells.js'

/** A bare call or declaration, wrapped. */
export function asFunction(bare: unknown): unknown {
  return isRecord(bare) && 'function' in bare ? bare : { type: 'function', function: bare }
}

/** `wrapsBare`: the row's form has no wrapping. In OpenAI's chat form a bare tool stays so, as it does for a trainer. */
export function readTools(tools: unknown[], wrapsBare: boolean): unknown[] {
  const read = tools.flatMap((tool) => {
    if (!isRecord(tool)) return [wrapsBare ? asFunction(tool) : tool]
    return tool.function == null ? (ofProvider(tool) ?? [wrapsBare ? wrapped(tool) : tool]) : [tool]
  })
  return read.length === tools.length && read.every((tool, i) => tool === tools[i]) ? tools : read
}

/** A provider's own tool, such as its web search, is no function. */
function wrapped(tool: Row): unknown {
  if (tool.type === 'function') return asFunction(without(withoutNullKeys(tool), ['type']))
  return tool.name == null ? tool : asFunction(tool)
}

function ofProvider(tool: Row): unknown[] | undefined {
  if (tool.input_schema != null) return [declared(tool, tool.input_schema, ['input_schema', 'type', 'cache_control'])]
  const spec = fieldOf(tool, 'toolSpec')
  if (isRecord(spec)) return [declared(spec, fieldOf(fieldOf(spec, 'inputSchema'), 'json'), ['inputSchema'])]
  if (fieldOf(tool, 'cachePoint') !== undefined) return []
  const functions = fieldOf(tool, 'functionDeclarations')
  if (functions === undefined) return undefined
  return [functions].flat().map((each) => {
    if (!isRecord(each)) return each
    const schema = fieldOf(each, 'parametersJsonSchema') ?? inLowerCase(pruneSchema(each.parameters))
    return declared(each, schema, ['parametersJsonSchema', 'parameters_json_schema'])
  })
}

function declared(fields: Row, schema: unknown, replaced: string[]): unknown {
  return asFunction({
    ...without(withoutNullKeys(fields), replaced),
    ...(schema != null && { parameters: unpack(schema) }),
  })
}

const GEMINI_TYPE = /^(STRING|NUMBER|INTEGER|BOOLEAN|ARRAY|OBJECT|NULL)$/

/** Gemini's names of types. */
function inLowerCase(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(inLowerCase)
  if (!isRecord(schema)) return schema
  return Object.fromEntries(
    Object.entries(schema).map(([key, value]) => [
      key,
      key === 'type' && typeof value === 'string' && GEMINI_TYPE.test(value) ? value.toLowerCase() : inLowerCase(value),
    ]),
  )
}
