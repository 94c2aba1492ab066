import vowels

print(vowels.count("Count the instructions, not the seconds. " * 100_000))
