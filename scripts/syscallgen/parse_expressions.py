"""Parses expressions, with C's operators. Unlike in C, comparisons bind looser than & and |."""

from .syntax import Expression
from .tokens import Tokens

LEVELS = [["||"], ["&&"], ["==", "!=", "<", ">", "<=", ">="], ["|"], ["&"], ["<<", ">>"],
          ["+", "-"], ["*", "/"]]
PRECEDENCE = {operator: level for level, operators in enumerate(LEVELS) for operator in operators}
FUNCTIONS = {"min": 2, "old": 1, "take": 1, "family": 1, "protocol": 1, "readable": 2,
             "zeros": 2}


def parse_number(text: str) -> int:
    if text.startswith("'"):
        return ord(text[1])
    return int(text, 16 if text.startswith("0x") else 8 if text.startswith("0") else 10)


def parse_operand(tokens: Tokens) -> Expression:
    token = tokens.peek()
    if token.kind not in ("number", "c", "name") and token.text not in ("(", "-", "~", "!", "*"):
        raise tokens.error("an expression")
    tokens.take()
    if token.kind == "number":
        return Expression(token.place, "number", number=parse_number(token.text))
    if token.kind == "c":
        return Expression(token.place, "c", text=token.text[2:-1])
    if token.text == "(":
        inner = parse_expression(tokens)
        tokens.expect(")")
        return inner
    if token.kind == "mark":
        return Expression(token.place, "unary" + token.text, [parse_operand(tokens)])
    if token.text not in FUNCTIONS or not tokens.accept("("):
        return Expression(token.place, "name", text=token.text)
    operands = [parse_expression(tokens)]
    while len(operands) < FUNCTIONS[token.text]:
        tokens.expect(",")
        operands.append(parse_expression(tokens))
    tokens.expect(")")
    return Expression(token.place, token.text, operands)


def parse_binary(tokens: Tokens, lowest: int) -> Expression:
    left = parse_operand(tokens)
    while PRECEDENCE.get(tokens.peek().text, -1) >= lowest:
        operator = tokens.take()
        right = parse_binary(tokens, PRECEDENCE[operator.text] + 1)
        left = Expression(operator.place, operator.text, [left, right])
    return left


def parse_expression(tokens: Tokens) -> Expression:
    condition = parse_binary(tokens, 0)
    if not tokens.accept("?"):
        return condition
    then = parse_expression(tokens)
    tokens.expect(":")
    return Expression(condition.place, "?", [condition, then, parse_expression(tokens)])
