/* Statements that leave no code, and so have one address. */
__attribute__((noipa)) int bump(int count, int other)
{
	count += 1; /* first */
	count *= 2;
	return count + other;
}

int main(void)
{
	return bump(3, -8);
}
