// The tokens that llama.cpp knows by their text, whatever the file says of them.

const ENDS = `<|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> <end_of_turn> <|endoftext|> </s>
  <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos> <turn|> <|tool_response>
  <｜end▁of▁sentence｜> [e~[ <|ifm|im_end|>`

/** By the key that would give the token's id. Its text counts only without that. */
const INFILL = {
  fim_pre: '<|fim_prefix|> <fim-prefix> <fim_prefix> <｜fim▁begin｜> <PRE> ▁<PRE> <|code_prefix|> <|prefix|>',
  fim_suf: '<|fim_suffix|> <fim-suffix> <fim_suffix> <｜fim▁hole｜> <SUF> ▁<SUF> <|code_suffix|> <|suffix|>',
  fim_mid: '<|fim_middle|> <fim-middle> <fim_middle> <｜fim▁end｜> <MID> ▁<MID> <|code_middle|> <|middle|>',
  fim_pad: '<|fim_pad|> <fim-pad> <fim_pad> <PAD> [PAD]',
  fim_rep: '<|fim_repo|> <|repo_name|> <fim-repo> <REPO> <reponame>',
  fim_sep: '<|file_sep|>',
}
export const INFILL_ENDS = ['fim_pad', 'fim_rep', 'fim_sep']

const SHOWN = '<|channel|> <|message|> <|start|> <|constrain|>'

export interface KnownByName {
  /** Those that become control tokens. */
  control: number[]
  /** Those that are found whole in text, and are printed. */
  shown: number[]
  /** Those that end generation. */
  stops: number[]
}

export function knownByName(
  ids: ReadonlyMap<string, number>,
  statedId: (role: string) => number | undefined,
): KnownByName {
  const idsOf = (names: string): number[] => names.split(/\s+/).flatMap((name) => ids.get(name) ?? [])
  // In gpt-oss and Solar this ends a message and not the turn. Gemma 4 has </s> as plain text.
  const hasAll = (...names: string[]): boolean => names.every((name) => ids.has(name))
  const endsMessage = hasAll('<|return|>', '<|call|>') || hasAll('<|flush|>', '<|calls|>') ? idsOf('<|end|>') : []
  const plain = hasAll('<|tool_response>') ? idsOf('</s>') : []
  const ends = idsOf(ENDS).filter((id) => !endsMessage.includes(id) && !plain.includes(id))

  const found = { control: [...ends], shown: [...idsOf(SHOWN), ...endsMessage], stops: [...ends] }
  for (const [role, names] of Object.entries(INFILL)) {
    const stated = statedId(role)
    const own = idsOf(names).filter((id, i) => (stated === undefined ? i === 0 : id === stated))
    if (stated === undefined) found.control.push(...own)
    if (INFILL_ENDS.includes(role)) found.stops.push(...own)
  }
  return found
}
