#include <string.h>

void *memcpy(void *to, const void *from, size_t count)
{
	while (count-- > 0)
		((char *)to)[count] = ((const char *)from)[count];
	return to;
}

void *memset(void *to, int byte, size_t count)
{
	while (count-- > 0)
		((char *)to)[count] = (char)byte;
	return to;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length] != '\0')
		length++;
	return length;
}
