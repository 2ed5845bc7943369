"""Count the pairs of a random list that are out of order, by merge sort."""

N = 400_000


def make_numbers() -> list[int]:
    numbers = []
    seed = 7
    for _ in range(N):
        seed = seed * 48271 % 2147483647
        numbers.append(seed % 1_000_000)
    return numbers


def sort_and_count(numbers: list[int]) -> tuple[list[int], int]:
    if len(numbers) <= 1:
        return numbers, 0
    half = len(numbers) // 2
    left, in_left = sort_and_count(numbers[:half])
    right, in_right = sort_and_count(numbers[half:])
    merged = []
    total = in_left + in_right
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
            total += len(left) - i
    return merged + left[i:] + right[j:], total


print(sort_and_count(make_numbers())[1])
