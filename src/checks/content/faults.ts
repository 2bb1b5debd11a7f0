import type { RowFault } from '../../core/faults.js'

export const SECRET: RowFault = {
  code: 'secret',
  what: 'with a key, a token or a password',
  cause: 'It was pasted into a prompt, or scraped with a page. A model can learn it by heart and give it to anyone.',
  fix: 'Revoke it if it is yours. Then drop the row, or put a placeholder such as <your key> in its place.',
}

export const PERSONAL_DATA: RowFault = {
  code: 'personal-data',
  what: "with a person's address or number",
  cause: 'The text was not anonymised, or the data is made up and looks real.',
  fix: 'Replace it, with name@example.com and the like. If it is public or made up, allow the code.',
}

export const LOOP: RowFault = {
  code: 'degenerate-text',
  what: 'with a phrase in a loop',
  cause: 'The model that wrote it got stuck, and went on to its length limit.',
  fix: "Drop these rows. When you generate, keep only answers whose finish reason is 'stop'.",
}

export const SERVER_ERROR: RowFault = {
  code: 'degenerate-text',
  what: "with a server's error in place of the text",
  cause: 'A request failed, and the script stored what came back.',
  fix: 'Request these rows again, or drop them. Let the script raise on a failed request.',
}

export const PRINTED_NULL: RowFault = {
  code: 'degenerate-text',
  what: 'with a printed null in place of the text',
  cause: 'The value was missing, and str() or an f-string made text of it.',
  fix: 'Drop rows without a value before you format them.',
}

export const NULL_AS_TRUTH: RowFault = {
  code: 'degenerate-text',
  severity: 'warning',
  what: 'with a printed null as the ground truth',
  cause:
    'No answer could be extracted, and str() made text of the null. Or the problem has no solution, and it is right.',
  fix: 'Drop the rows whose extraction failed.',
}

export const ECHO: RowFault = {
  code: 'degenerate-text',
  what: 'with the whole prompt as the answer',
  cause: 'The wrong column was copied, or the output was decoded with its input and had nothing else.',
  fix: 'Generate these answers again, or drop the rows.',
}

export const QUESTION_MARKS: RowFault = {
  code: 'degenerate-text',
  what: 'with text lost to question marks',
  cause:
    'It was saved in an encoding that lacks its letters, as Excel does with a plain CSV file. They cannot be restored.',
  fix: 'Export the source again as UTF-8.',
}

export const ESCAPES: RowFault = {
  code: 'degenerate-text',
  what: 'with escapes in place of characters',
  cause: 'The text was encoded twice and decoded once, as by json.dumps on a string or str() on bytes.',
  fix: 'Remove the extra step, or undo it with json.loads, bytes.decode or html.unescape.',
}

export const UNCLOSED: RowFault = {
  code: 'broken-markup',
  what: 'with reasoning or an answer whose tag is never closed, or twice',
  cause:
    'The generation reached its length limit, or a tag was added twice. A model learns never to end its reasoning.',
  fix: 'Drop these rows, or generate them again with a higher limit.',
}

export const ONLY_REASONING: RowFault = {
  code: 'broken-markup',
  what: 'with reasoning and no answer after it',
  cause: 'The generation stopped at the closing tag, or the answer was stored elsewhere.',
  fix: 'Put the answer after the tag, or drop these rows.',
}

export const BROKEN_CALL: RowFault = {
  code: 'broken-markup',
  what: 'with an inline tool call that is not JSON',
  cause:
    "It was printed by Python's str(), or cut off. A server could not parse the calls that the model learns from it.",
  fix: 'Write it with json.dumps, or move it to tool_calls and let the template write it.',
}

export const TURN_MARKER: RowFault = {
  code: 'broken-markup',
  what: "with a chat template's marker inside a message",
  cause:
    'The text was rendered for some model before, or was decoded with its special tokens. This model would learn to spell the marker.',
  fix: 'Cut the text at the marker, and decode with skip_special_tokens=True.',
}

export const PRINTED_PARTS: RowFault = {
  code: 'broken-markup',
  what: 'with a list of parts printed as text',
  cause: "A step turned a message's content into a string, with str() or json.dumps.",
  fix: 'Keep the list, or join the text of its parts.',
}

export const CONFLICTING: RowFault = {
  code: 'conflicting-answers',
  severity: 'warning',
  what: 'with another answer to the prompt of an earlier row',
  cause: 'Sets were merged, or several answers were sampled. If they disagree, the model learns to guess between them.',
  fix: 'Keep one answer for each prompt. If the variety is meant, allow the code.',
}

/** In the order of a report. */
export const CONTENT_FAULTS = [
  SECRET,
  LOOP,
  SERVER_ERROR,
  PRINTED_NULL,
  ECHO,
  QUESTION_MARKS,
  ESCAPES,
  UNCLOSED,
  ONLY_REASONING,
  BROKEN_CALL,
  TURN_MARKER,
  PRINTED_PARTS,
  NULL_AS_TRUTH,
  PERSONAL_DATA,
]
