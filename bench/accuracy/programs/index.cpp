// Builds an inverted index and queries it. Its hash is salted from std::random_device.
#include <cstdio>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

const size_t salt = std::random_device{}();
struct Salted {
  size_t operator()(const std::string &word) const { return std::hash<std::string>{}(word) ^ salt; }
};
using Index = std::unordered_map<std::string, std::vector<int>, Salted>;
const char *stems[] = {"net", "storage", "authentication", "ui", "configuration_file"};

std::string term(unsigned number) {
  return stems[number % 5] + std::to_string(number % 2500);
}

void add_document(Index &index, int document) {
  for (int i = 0; i < 20; i++) index[term(document * 131 + i * i * 17)].push_back(document);
}

size_t matches(const Index &index, const std::string &word) {
  auto found = index.find(word);
  return found == index.end() ? 0 : found->second.size();
}

size_t run() {
  Index index;
  for (int document = 0; document < 1000; document++) add_document(index, document);
  size_t total = 0;
  for (unsigned query = 0; query < 10000; query++) {
    total += matches(index, term(query * 7919));
  }
  return total;
}

int main() {
  std::printf("%zu\n", run());
}
