/** One after another, so that a request takes one I/O thread however much it asks. */
export async function answerInTurn<Question, Answer>(
  questions: Iterable<Question>,
  answer: (question: Question) => Answer | Promise<Answer>,
): Promise<Answer[]> {
  const answers: Answer[] = []
  for (const question of questions) answers.push(await answer(question))
  return answers
}
