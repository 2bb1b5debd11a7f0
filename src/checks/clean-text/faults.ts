import type { RowFault } from '../../core/faults.js'
import { quote } from '../../core/quote.js'
import type { Evidence } from '../../core/report.js'
import { specialIdsOf } from '../../tokenizers/pieces.js'
import { ROLES } from '../../tokenizers/special.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { findMojibake } from './mojibake.js'

/** Something that a string should not hold. */
export interface TextFault extends RowFault {
  find(text: string): { index: number; evidence?: Evidence } | undefined
}

export const EMPTY: RowFault = {
  code: 'empty-text',
  what: 'with empty text',
  cause: 'An extraction or a cleaning step left nothing, or the row was never filled in.',
  fix: 'Drop these rows. If the column may be empty, list the others in required.',
}

const at = (index: number): { index: number } | undefined => (index === -1 ? undefined : { index })

export const CHARACTER_FAULTS: TextFault[] = [
  {
    code: 'lone-surrogate',
    what: 'with half of a surrogate pair',
    find: (text) => (/[\ud800-\udfff]/.test(text) ? at(text.search(/\p{Cs}/u)) : undefined),
    cause:
      'The text was cut by UTF-16 units, in the middle of an emoji or a rare character. Python cannot encode it, and tokenizers refuse it.',
    fix: "Cut by code points, or drop the half: text.encode('utf-8', 'ignore').decode().",
  },
  {
    code: 'nul-character',
    what: 'with a NUL character',
    find: (text) => at(text.indexOf('\0')),
    cause: 'Binary data got into the text, or UTF-16 was read as UTF-8.',
    fix: 'Read the source in its own encoding, or drop these rows.',
  },
  {
    code: 'replacement-character',
    what: 'with U+FFFD',
    find: (text) => at(text.indexOf('\ufffd')),
    cause:
      "Bytes were decoded in the wrong encoding with errors='replace', or cut inside a character. What stood there is lost.",
    fix: 'Decode the source again in its own encoding, or drop these rows.',
  },
  {
    code: 'mojibake',
    what: 'with UTF-8 that was read as Windows-1252',
    find(text) {
      const found = findMojibake(text)
      return found && { index: found.index, evidence: { meant: quote(found.meant) } }
    },
    cause: 'A step read the text without naming its encoding.',
    fix: "Open it with encoding='utf-8', or repair the text with ftfy.",
  },
]

/** Tags that a model writes inside its turn. The data has to spell them, whether or not they are special tokens. */
const CONTENT_TAG = /think|thought|reasoning|_solution\|>$|^<\/?(answer|tool_call|tool_response)>$/i

/** For the tokenizer's special tokens that text really encodes to. The unknown token is a warning, unless it is also another. */
export async function controlTokenFaults(tokenizer: LoadedTokenizer): Promise<TextFault[]> {
  const { unk } = tokenizer.special
  const reserved = new Map<number, string>()
  for (const id of specialIdsOf(tokenizer)) {
    const token = tokenizer.idToToken(id) ?? (await tokenizer.decode([id]))
    if (CONTENT_TAG.test(token) && !Object.values(tokenizer.special).includes(id)) continue
    if (token.trim() !== '' && (await tokenizer.encode(token)).includes(id)) reserved.set(id, token)
  }
  const onlyUnknown = ROLES.every((role) => role === 'unk' || tokenizer.special[role] !== unk)
    ? reserved.get(unk!)
    : undefined
  if (onlyUnknown) reserved.delete(unk!)

  const spelled = (tokens: string[], fault: Omit<TextFault, 'code' | 'find'>): TextFault[] => {
    const pattern = new RegExp(tokens.map((token) => token.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|'))
    const find: TextFault['find'] = (text) => {
      const match = pattern.exec(text)
      return match ? { index: match.index, evidence: { token: quote(match[0]) } } : undefined
    }
    return tokens.length === 0 ? [] : [{ code: 'control-token-in-content', find, ...fault }]
  }
  return [
    ...spelled([...reserved.values()], {
      what: `with a special token of ${tokenizer.name}`,
      cause: 'The tokenizer reads this text as the token itself, so it ends a document or a turn where none ends.',
      fix: 'Remove it, or encode content with split_special_tokens=True.',
    }),
    ...spelled(onlyUnknown ? [onlyUnknown] : [], {
      severity: 'warning',
      what: `with the unknown token of ${tokenizer.name}`,
      cause: 'The text was tokenized before, and its rare words were replaced.',
      fix: 'Use the raw version of this corpus.',
    }),
  ]
}

export function noteOnControls(tokenizer: LoadedTokenizer | undefined, controls: TextFault[]): string[] {
  if (!tokenizer || controls.length > 0) return []
  return [`${tokenizer.name} has no special token that text encodes to, so none was looked for.`]
}
